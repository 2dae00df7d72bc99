/* The calls of native_host.c in FMI 2.0. Each returns whether the FMU took it. */
#include "fmi2FunctionTypes.h"

#define CALL(name) ((fmi2##name##TYPE *)dlsym(library, "fmi2" #name))
#define GET_STATE CALL(GetFMUstate)
#define SET_STATE CALL(SetFMUstate)
#define FREE_STATE CALL(FreeFMUstate)
#define STATE_SIZE CALL(SerializedFMUstateSize)
#define SERIALISE CALL(SerializeFMUstate)
#define DESERIALISE CALL(DeSerializeFMUstate)

static void logger(fmi2ComponentEnvironment environment, fmi2String name, fmi2Status status,
                   fmi2String category, fmi2String format, ...) {
    char line[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!quiet) printf("log: %s\n", line);
}

static void *instantiate(const char *from) {
    fmi2CallbackFunctions callbacks = {logger, calloc, free, NULL, NULL};
    return CALL(Instantiate)("grid", fmi2CoSimulation, guid, from, &callbacks, 0, 0);
}

static int initialise(void *fmu) {
    return !CALL(SetupExperiment)(fmu, 0, 0, 0, 0, 0) && !CALL(EnterInitializationMode)(fmu) &&
           !CALL(ExitInitializationMode)(fmu);
}

static int advance(void *fmu, double time, double size) { return !CALL(DoStep)(fmu, time, size, 1); }

static int set_real(void *fmu, unsigned reference, double value) {
    return !CALL(SetReal)(fmu, &reference, 1, &value);
}

static int set_flag(void *fmu, unsigned reference, fmi2Boolean value) {
    return !CALL(SetBoolean)(fmu, &reference, 1, &value);
}

static int get_reals(void *fmu, const unsigned *references, size_t count, double *values, size_t size) {
    return !CALL(GetReal)(fmu, references, count, values);
}
