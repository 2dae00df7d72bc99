/* FMI 3.0's co-simulation calls, over the core. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/instance.h"
#include "fmi3Functions.h"

const Terms TERMS = {
    .set_up = "fmi3EnterInitializationMode",
    .exit_initialisation = "fmi3ExitInitializationMode",
    .step = "fmi3DoStep",
    .reset = "fmi3Reset",
    .state_size = "fmi3SerializedFMUStateSize",
    .token = "instantiation token",
    .location = "path",
};

static fmi3Status status_of(Instance *self, bool is_done) {
    if (!self) return fmi3Error;
    bool has_warned = self->has_warned;
    self->has_warned = false;
    return !is_done ? fmi3Error : has_warned ? fmi3Warning : fmi3OK;
}

/* The standard bars the logger while logging is off, which is many hosts' default. No result
   should pass for sound on that account, so the message then goes to standard error. */
void deliver(const struct Host *host, Severity severity, char *text) {
    if (host->logger && host->is_logged[severity]) {
        double_each(text, "#"); /* which marks a value reference */
        ((fmi3LogMessageCallback)host->logger)(host->environment,
                                               severity == ERROR ? fmi3Error : fmi3Warning,
                                               CATEGORIES[severity], text);
    } else if (!host->is_silenced[severity]) {
        const char *parts[] = {severity == ERROR ? "error" : "warning", ": FMU ", host->name, ": ", text, "\n"};
        for (size_t at = 0; at < sizeof parts / sizeof *parts; at++) fputs(parts[at], stderr);
    }
}

static struct Host host_of(fmi3String name, bool logging_on, void *environment, fmi3LogMessageCallback logger) {
    return (struct Host){.logger = (void (*)(void))logger, .environment = environment,
                         .name = name ? name : "", .is_logged = {logging_on, logging_on}};
}

const char *fmi3GetVersion(void) { return fmi3Version; }

static Severity severity_of(fmi3String category) {
    Severity severity = WARNING;
    while (severity < SEVERITIES && !(category && !strcmp(category, CATEGORIES[severity]))) severity++;
    return severity;
}

/* Only a category that is turned off by name is silenced. */
fmi3Status fmi3SetDebugLogging(fmi3Instance instance, fmi3Boolean on, size_t count,
                               const fmi3String categories[]) {
    Instance *self = instance;
    if (!self) return fmi3Error;
    bool is_named[SEVERITIES] = {0};
    for (size_t at = 0; at < count; at++) {
        Severity severity = severity_of(categories ? categories[at] : NULL);
        if (severity == SEVERITIES)
            return status_of(self, REFUSE(self, "there is no such log category. Name %s or %s.",
                                          CATEGORIES[WARNING], CATEGORIES[ERROR]));
        is_named[severity] = true;
    }
    for (Severity severity = WARNING; severity < SEVERITIES; severity++)
        if (is_named[severity] || !count) {
            self->host.is_logged[severity] = on;
            self->host.is_silenced[severity] = count && !on;
        }
    return fmi3OK;
}

fmi3Instance fmi3InstantiateCoSimulation(
    fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible, fmi3Boolean logging_on,
    fmi3Boolean uses_event_mode, fmi3Boolean may_return_early, const fmi3ValueReference intermediates[],
    size_t intermediate_count, fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger,
    fmi3IntermediateUpdateCallback intermediate_update) {
    resources = resources ? resources : "";
    struct Host host = host_of(name, logging_on, environment, logger);
    Instance *self = instantiate(host, token, open_resource(resources), resources);
    if (self) self->uses_event_mode = uses_event_mode, self->may_return_early = may_return_early;
    return self;
}

fmi3Instance fmi3InstantiateModelExchange(
    fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible, fmi3Boolean logging_on,
    fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger) {
    struct Host host = host_of(name, logging_on, environment, logger);
    refuse(&host, OWN_SOLVER);
    return NULL;
}

fmi3Instance fmi3InstantiateScheduledExecution(
    fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible, fmi3Boolean logging_on,
    fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger, fmi3ClockUpdateCallback clock_update,
    fmi3LockPreemptionCallback lock, fmi3UnlockPreemptionCallback unlock) {
    struct Host host = host_of(name, logging_on, environment, logger);
    refuse(&host, OWN_SOLVER);
    return NULL;
}

void fmi3FreeInstance(fmi3Instance self) { free(self); }

fmi3Status fmi3Reset(fmi3Instance self) {
    if (self) reset(self);
    return status_of(self, true);
}

fmi3Status fmi3EnterInitializationMode(fmi3Instance self, fmi3Boolean has_tolerance, fmi3Float64 tolerance,
                                       fmi3Float64 start, fmi3Boolean has_stop, fmi3Float64 stop) {
    return status_of(self, set_up(self, __func__, start, has_stop ? stop : INFINITY) &&
                               enter_initialisation(self, __func__));
}

fmi3Status fmi3ExitInitializationMode(fmi3Instance self) {
    return status_of(self, exit_initialisation(self, __func__));
}

fmi3Status fmi3Terminate(fmi3Instance self) { return status_of(self, terminate(self, __func__)); }

/* A host may have no use for an answer. */
#define ANSWER(place, value) if (place) *place = value

fmi3Status fmi3DoStep(fmi3Instance self, fmi3Float64 time, fmi3Float64 size, fmi3Boolean is_final,
                      fmi3Boolean *has_event, fmi3Boolean *must_end, fmi3Boolean *is_early,
                      fmi3Float64 *reached) {
    if (!self) return fmi3Error;
    Landing landing = {0};
    bool is_done = step(self, __func__, time, size, &landing);
    ANSWER(has_event, is_done && landing.has_event);
    ANSWER(must_end, false);
    ANSWER(is_early, is_done && landing.is_early);
    ANSWER(reached, ((Instance *)self)->progress.time);
    return status_of(self, is_done);
}

fmi3Status fmi3EnterEventMode(fmi3Instance self) { return status_of(self, enter_event(self, __func__)); }

/* The standard has an FMU ignore this, unless it declares that it provides it. */
fmi3Status fmi3EvaluateDiscreteStates(fmi3Instance self) {
    return status_of(self, is_allowed(self, __func__, CALL_UPDATE_EVENT));
}

fmi3Status fmi3UpdateDiscreteStates(fmi3Instance self, fmi3Boolean *needs_another, fmi3Boolean *must_end,
                                    fmi3Boolean *has_new_nominals, fmi3Boolean *has_new_states,
                                    fmi3Boolean *has_next_time, fmi3Float64 *next_time) {
    bool again = false;
    double next = INFINITY;
    bool is_done = update_event(self, __func__, &again, &next);
    ANSWER(needs_another, again);
    ANSWER(must_end, false);
    ANSWER(has_new_nominals, false);
    ANSWER(has_new_states, false);
    ANSWER(has_next_time, next < INFINITY);
    ANSWER(next_time, next < INFINITY ? next : 0.0);
    return status_of(self, is_done);
}

fmi3Status fmi3EnterStepMode(fmi3Instance self) { return status_of(self, leave_event(self, __func__)); }

#define ACCESS(Name, type) \
    (Access){type, #Name, sizeof *values, references, count, (void *)values, value_count}
#define ACCESSORS(Name, type)                                                                      \
    fmi3Status fmi3Get##Name(fmi3Instance self, const fmi3ValueReference references[],             \
                             size_t count, fmi3##Name values[], size_t value_count) {              \
        return status_of(self, get(self, ACCESS(Name, type)));                                     \
    }                                                                                              \
    fmi3Status fmi3Set##Name(fmi3Instance self, const fmi3ValueReference references[],             \
                             size_t count, const fmi3##Name values[], size_t value_count) {        \
        return status_of(self, set(self, __func__, ACCESS(Name, type)));                           \
    }

ACCESSORS(Float64, REAL)
ACCESSORS(Boolean, BOOLEAN)
ACCESSORS(String, STRING)
ACCESSORS(Float32, OTHER)
ACCESSORS(Int8, OTHER)
ACCESSORS(UInt8, OTHER)
ACCESSORS(Int16, OTHER)
ACCESSORS(UInt16, OTHER)
ACCESSORS(Int32, OTHER)
ACCESSORS(UInt32, OTHER)
ACCESSORS(Int64, OTHER)
ACCESSORS(UInt64, OTHER)

fmi3Status fmi3GetBinary(fmi3Instance self, const fmi3ValueReference references[], size_t count,
                         size_t sizes[], fmi3Binary values[], size_t value_count) {
    return status_of(self, get(self, ACCESS(Binary, OTHER)));
}

fmi3Status fmi3SetBinary(fmi3Instance self, const fmi3ValueReference references[], size_t count,
                         const size_t sizes[], const fmi3Binary values[], size_t value_count) {
    return status_of(self, set(self, __func__, ACCESS(Binary, OTHER)));
}

fmi3Status fmi3GetClock(fmi3Instance self, const fmi3ValueReference references[], size_t count,
                        fmi3Clock values[]) {
    size_t value_count = count;
    return status_of(self, get(self, ACCESS(Clock, OTHER)));
}

fmi3Status fmi3SetClock(fmi3Instance self, const fmi3ValueReference references[], size_t count,
                        const fmi3Clock values[]) {
    size_t value_count = count;
    return status_of(self, set(self, __func__, ACCESS(Clock, OTHER)));
}

fmi3Status fmi3GetFMUState(fmi3Instance self, fmi3FMUState *state) {
    return status_of(self, save_state(self, state));
}

fmi3Status fmi3SetFMUState(fmi3Instance self, fmi3FMUState state) {
    return status_of(self, restore_state(self, state));
}

fmi3Status fmi3FreeFMUState(fmi3Instance self, fmi3FMUState *state) {
    return status_of(self, free_state(self, state));
}

fmi3Status fmi3SerializedFMUStateSize(fmi3Instance self, fmi3FMUState state, size_t *size) {
    return status_of(self, size_of_state(self, state, size));
}

fmi3Status fmi3SerializeFMUState(fmi3Instance self, fmi3FMUState state, fmi3Byte bytes[], size_t size) {
    return status_of(self, serialise_state(self, state, bytes, size));
}

fmi3Status fmi3DeserializeFMUState(fmi3Instance self, const fmi3Byte bytes[], size_t size,
                                   fmi3FMUState *state) {
    return status_of(self, deserialise_state(self, bytes, size, state));
}
