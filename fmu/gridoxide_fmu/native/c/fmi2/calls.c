/* FMI 2.0's co-simulation calls, over the core. */
#include <math.h>
#include <stdlib.h>

#include "front.h"

const Terms TERMS = {
    .set_up = "fmi2SetupExperiment",
    .exit_initialisation = "fmi2ExitInitializationMode",
    .step = "fmi2DoStep",
    .reset = "fmi2Reset",
    .state_size = "fmi2SerializedFMUstateSize",
    .token = "GUID",
    .location = "file URI",
};

static fmi2Status status_of(bool is_done) { return is_done ? fmi2OK : fmi2Error; }

/* The host's logger takes a printf format, in which # marks a value reference. */
void deliver(const struct Host *host, Severity severity, char *text) {
    if (!host->logger) return;
    double_each(text, "%#");
    ((fmi2CallbackLogger)host->logger)(host->environment, host->name,
                                       severity == ERROR ? fmi2Error : fmi2Warning,
                                       CATEGORIES[severity], text);
}

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }

const char *fmi2GetVersion(void) { return fmi2Version; }

/* There are no debugging messages. Warnings and errors are always sent. */
fmi2Status fmi2SetDebugLogging(fmi2Component self, fmi2Boolean on, size_t count,
                               const fmi2String categories[]) {
    return status_of(self);
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible,
                              fmi2Boolean logging_on) {
    struct Host host = {.name = name ? name : ""};
    if (callbacks) {
        host.logger = (void (*)(void))callbacks->logger;
        host.environment = callbacks->componentEnvironment;
    }
    if (type != fmi2CoSimulation) {
        refuse(&host, OWN_SOLVER);
        return NULL;
    }
    resources = resources ? resources : "";
    return instantiate(host, guid, open_resource_at(resources), resources);
}

void fmi2FreeInstance(fmi2Component self) { free(self); }

fmi2Status fmi2Reset(fmi2Component self) {
    if (self) reset(self);
    return status_of(self);
}

fmi2Status fmi2SetupExperiment(fmi2Component self, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start, fmi2Boolean has_stop, fmi2Real stop) {
    return status_of(set_up(self, __func__, start, has_stop ? stop : INFINITY));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component self) {
    return status_of(enter_initialisation(self, __func__));
}

fmi2Status fmi2ExitInitializationMode(fmi2Component self) {
    return status_of(exit_initialisation(self, __func__));
}

fmi2Status fmi2DoStep(fmi2Component self, fmi2Real time, fmi2Real size, fmi2Boolean is_final) {
    return status_of(step(self, __func__, time, size, &(Landing){0}));
}

fmi2Status fmi2Terminate(fmi2Component self) { return status_of(terminate(self, __func__)); }

fmi2Status fmi2GetRealStatus(fmi2Component self, const fmi2StatusKind kind, fmi2Real *value) {
    if (!is_allowed(self, __func__, CALL_ASK_PROGRESS)) return fmi2Error;
    if (kind != fmi2LastSuccessfulTime || !value) return fmi2Discard;
    *value = ((Instance *)self)->progress.time;
    return fmi2OK;
}

fmi2Status fmi2GetBooleanStatus(fmi2Component self, const fmi2StatusKind kind, fmi2Boolean *value) {
    if (!is_allowed(self, __func__, CALL_ASK_PROGRESS)) return fmi2Error;
    if (kind != fmi2Terminated || !value) return fmi2Discard;
    *value = ((Instance *)self)->progress.mode == MODE_FAILED;
    return fmi2OK;
}

#define ACCESS(Name, type) (Access){type, #Name, sizeof *values, references, count, (void *)values, count}
#define ACCESSORS(Name, type)                                                           \
    fmi2Status fmi2Get##Name(fmi2Component self, const fmi2ValueReference references[], \
                             size_t count, fmi2##Name values[]) {                       \
        return status_of(get(self, ACCESS(Name, type)));                                \
    }                                                                                   \
    fmi2Status fmi2Set##Name(fmi2Component self, const fmi2ValueReference references[], \
                             size_t count, const fmi2##Name values[]) {                 \
        return status_of(set(self, __func__, ACCESS(Name, type)));                      \
    }

ACCESSORS(Real, REAL)
ACCESSORS(Boolean, BOOLEAN)
ACCESSORS(Integer, OTHER)
ACCESSORS(String, STRING)

fmi2Status fmi2GetFMUstate(fmi2Component self, fmi2FMUstate *state) {
    return status_of(save_state(self, state));
}

fmi2Status fmi2SetFMUstate(fmi2Component self, fmi2FMUstate state) {
    return status_of(restore_state(self, state));
}

fmi2Status fmi2FreeFMUstate(fmi2Component self, fmi2FMUstate *state) {
    return status_of(free_state(self, state));
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component self, fmi2FMUstate state, size_t *size) {
    return status_of(size_of_state(self, state, size));
}

fmi2Status fmi2SerializeFMUstate(fmi2Component self, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    return status_of(serialise_state(self, state, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component self, const fmi2Byte bytes[], size_t size,
                                   fmi2FMUstate *state) {
    return status_of(deserialise_state(self, bytes, size, state));
}
