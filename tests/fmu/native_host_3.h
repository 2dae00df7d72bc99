/* The calls of native_host.c in FMI 3.0, with early return and event mode. Each returns whether
   the FMU took it. */
#include "fmi3FunctionTypes.h"

#define CALL(name) ((fmi3##name##TYPE *)dlsym(library, "fmi3" #name))
#define GET_STATE CALL(GetFMUState)
#define SET_STATE CALL(SetFMUState)
#define FREE_STATE CALL(FreeFMUState)
#define STATE_SIZE CALL(SerializedFMUStateSize)
#define SERIALISE CALL(SerializeFMUState)
#define DESERIALISE CALL(DeserializeFMUState)

static void logger(void *environment, fmi3Status status, fmi3String category, fmi3String line) {
    if (!quiet) printf("log: %s\n", line);
}

static void *instantiate(const char *from) {
    return CALL(InstantiateCoSimulation)("grid", guid, from, 0, 1, 1, 1, NULL, 0, NULL, logger, NULL);
}

static int finish_event(void *fmu) {
    fmi3Boolean again = 1, ignored;
    double next;
    while (again)
        if (CALL(UpdateDiscreteStates)(fmu, &again, &ignored, &ignored, &ignored, &ignored, &next) > fmi3Warning)
            return 0;
    return !CALL(EnterStepMode)(fmu);
}

static int initialise(void *fmu) {
    return !CALL(EnterInitializationMode)(fmu, 0, 0, 0, 0, 0) && !CALL(ExitInitializationMode)(fmu) &&
           finish_event(fmu);
}

static int advance(void *fmu, double time, double size) {
    fmi3Boolean has_event, must_end, is_early = 1;
    for (double end = time + size; is_early; size = end - time) {
        if (CALL(DoStep)(fmu, time, size, 1, &has_event, &must_end, &is_early, &time) > fmi3Warning) return 0;
        if (has_event && (CALL(EnterEventMode)(fmu) > fmi3Warning || !finish_event(fmu))) return 0;
    }
    return 1;
}

static int set_real(void *fmu, unsigned reference, double value) {
    return !CALL(SetFloat64)(fmu, &reference, 1, &value, 1);
}

static int set_flag(void *fmu, unsigned reference, fmi3Boolean value) {
    return !CALL(SetBoolean)(fmu, &reference, 1, &value, 1);
}

static int get_reals(void *fmu, const unsigned *references, size_t count, double *values, size_t size) {
    return !CALL(GetFloat64)(fmu, references, count, values, size);
}
