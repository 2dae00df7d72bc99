/* A small FMU for FMI 2 or 3: y follows bias + gain * (u - centre) through a lag.
 * Its values are global, as in much generated code, so two instances need two copies of it. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if VERSION == 2
#include "fmi2Functions.h"
#else
#include "fmi3Functions.h"
#endif

enum { U, Y, GAIN, LAG, CENTRE, BIAS, CLOCK, STEPS, IS_LOW, LOW, FLAG, N, SUM, FAULT, FROM, KICK };
enum { V = 20, W = 23, COUNT = 26, DIARY = 30 };
enum { NONE, ERROR, DISCARD, FATAL, END, NOT_FINITE, WARN, FORGETS, RANDOM, NO_START, NO_STATE };

static double value[COUNT];
static char diary[1000];
static void *environment;
static int starts;
static int ends;

#if VERSION == 2
static fmi2CallbackLogger logger;
#define SAY(status, time) logger(environment, "lag", status, "", "valve %s at %g s", "stuck", time)
#else
static fmi3LogMessageCallback logger;
#define SAY(status, time) \
    do { \
        char text[80]; \
        snprintf(text, sizeof text, "valve stuck at %g s", time); \
        logger(environment, status, "", text); \
    } while (0)
#endif

static int note(const char *word) {
    FILE *file = *diary ? fopen(diary, "a") : NULL;
    if (file) {
        fprintf(file, "%s\n", word);
        fclose(file);
    }
    return 0;
}

static void *create(void) {
    memset(value, 0, sizeof value);
    value[GAIN] = 1;
    value[V] = 7, value[V + 1] = 8, value[V + 2] = 9;
    return value;
}

static double goal(void) { return value[BIAS] + value[GAIN] * (value[U] - value[CENTRE]); }

static void derive(void) {
    value[IS_LOW] = value[U] < value[LOW];
    value[SUM] = value[N] + 100 * value[FLAG];
    for (int i = 0; i < 3; i++) value[W + i] = (i + 1) * value[V + i];
}

static int start(void) {
    note("start");
    starts++;
    if (value[FAULT] == ERROR) puts("printed, and not logged");
    value[Y] = goal();
    derive();
    if (value[FAULT] != NO_START) return 0;
    SAY(3, value[CLOCK]);
    return 3;
}

static int step(double time, double size) {
    int fault = time + size > value[FROM] - 1e-9 ? (int)value[FAULT] : NONE;
    note("step");
    if (time - value[CLOCK] > 1e-12 || value[CLOCK] - time > 1e-12) return 3;
    value[Y] = (value[LAG] * value[Y] + size * (goal() + value[KICK])) / (value[LAG] + size);
#ifdef HELPED
    double helper(double size); /* in a library of its own */
    value[Y] = helper(size);
#endif
    value[CLOCK] = time + size;
    value[STEPS]++;
    derive();
    ends = fault == END;
    if (fault == RANDOM) value[Y] += 1e-3 * starts;
    if (fault == NOT_FINITE) value[Y] = strtod("nan", NULL);
    int statuses[NO_STATE + 1] = {[ERROR] = 3, [DISCARD] = 2, [FATAL] = 4, [WARN] = 1};
    if (fault >= ERROR && fault <= WARN) SAY(statuses[fault] ? statuses[fault] : 1, time + size);
    return statuses[fault];
}

static int save(void **state) {
    if (value[FAULT] == NO_STATE) return 3;
    *state = memcpy(malloc(sizeof value), value, sizeof value);
    return note("save");
}

static int restore(void *state) {
    double y = value[Y];
    memcpy(value, state, sizeof value);
    if (value[FAULT] == FORGETS) value[Y] = y;
    return 0;
}

static int drop(void **state) {
    free(*state);
    return note("drop");
}

static size_t size_of(unsigned reference) { return reference == V || reference == W ? 3 : 1; }

#define EACH(action) \
    size_t at = 0; \
    for (size_t r = 0; r < count; r++) \
        for (size_t i = 0; i < size_of(references[r]); i++, at++) action;
#define GET given[at] = value[references[r] + i]
#define SET value[references[r] + i] = given[at]
#define TARGET void *c, const unsigned references[], size_t count

#if VERSION == 2
#define ACCESS(Type) \
    fmi2Status fmi2Get##Type(TARGET, fmi2##Type given[]) { EACH(GET) return 0; } \
    fmi2Status fmi2Set##Type(TARGET, const fmi2##Type given[]) { EACH(SET) return 0; }
ACCESS(Real) ACCESS(Integer) ACCESS(Boolean)

fmi2Status fmi2SetString(TARGET, const fmi2String given[]) { return !strcpy(diary, *given); }
void *fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                      const fmi2CallbackFunctions *callbacks, int visible, int logging) {
    logger = callbacks->logger, environment = callbacks->componentEnvironment;
    return strcmp(guid, "lag") ? NULL : create();
}
fmi2Status fmi2SetupExperiment(void *c, int a, double b, double time, int d, double e) {
    value[CLOCK] = time;
    return 0;
}
fmi2Status fmi2EnterInitializationMode(void *c) { return 0; }
fmi2Status fmi2ExitInitializationMode(void *c) { return start(); }
fmi2Status fmi2DoStep(void *c, double time, double size, int no_way_back) {
    int status = step(time, size);
    return ends ? fmi2Discard : status;
}
fmi2Status fmi2GetBooleanStatus(void *c, const fmi2StatusKind kind, int *answer) {
    *answer = ends;
    return 0;
}
fmi2Status fmi2GetFMUstate(void *c, void **state) { return save(state); }
fmi2Status fmi2SetFMUstate(void *c, void *state) { return restore(state); }
fmi2Status fmi2FreeFMUstate(void *c, void **state) { return drop(state); }
fmi2Status fmi2Terminate(void *c) { return note("terminate"); }
void fmi2FreeInstance(void *c) { note("free"); }
#else
#define ACCESS(Type) \
    fmi3Status fmi3Get##Type(TARGET, fmi3##Type given[], size_t values) { \
        EACH(GET) return at == values ? 0 : 3; \
    } \
    fmi3Status fmi3Set##Type(TARGET, const fmi3##Type given[], size_t values) { \
        EACH(SET) return at == values ? 0 : 3; \
    }
ACCESS(Float64) ACCESS(Int32) ACCESS(Int64) ACCESS(UInt8) ACCESS(Boolean)

fmi3Status fmi3SetString(TARGET, const fmi3String given[], size_t values) {
    return !strcpy(diary, *given);
}
void *fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources,
                                  bool visible, bool logging, bool events, bool early,
                                  const unsigned required[], size_t count, void *own,
                                  fmi3LogMessageCallback log, fmi3IntermediateUpdateCallback u) {
    logger = log, environment = own;
    return strcmp(token, "lag") ? NULL : create();
}
fmi3Status fmi3EnterInitializationMode(void *c, bool a, double b, double time, bool d, double e) {
    value[CLOCK] = time;
    return 0;
}
fmi3Status fmi3ExitInitializationMode(void *c) { return start(); }
fmi3Status fmi3DoStep(void *c, double time, double size, bool no_way_back, bool *event,
                      bool *terminate, bool *early, double *reached) {
    int status = step(time, size);
    *event = *early = false, *terminate = ends, *reached = time + size;
    return status;
}
fmi3Status fmi3GetFMUState(void *c, void **state) { return save(state); }
fmi3Status fmi3SetFMUState(void *c, void *state) { return restore(state); }
fmi3Status fmi3FreeFMUState(void *c, void **state) { return drop(state); }
fmi3Status fmi3Terminate(void *c) { return note("terminate"); }
void fmi3FreeInstance(void *c) { note("free"); }
#endif
