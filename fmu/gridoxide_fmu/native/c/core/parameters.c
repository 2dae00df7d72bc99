/* Hands the engine the parameters that the host has set: at the start, or during the run. */
#include <math.h>

#include "instance.h"

/* The engine's input that changes it during a run, or -1. */
static int64_t input_for(const Instance *self, size_t parameter) {
    if (parameter < FIRST_MODEL_PARAMETER) return -1;
    return SECTION(self, const int64_t, PARAMETER_INPUTS)[parameter - FIRST_MODEL_PARAMETER];
}

bool is_tunable(const Instance *self, size_t parameter) { return input_for(self, parameter) >= 0; }

static bool is_new(const Instance *self, int parameter) {
    return self->progress.parameters[parameter] != self->progress.tuned[parameter];
}

/* Whether the host has changed a model's parameter that then acts as a step from the start. */
bool waits_for_start(const Instance *self, int parameter) {
    const Progress *progress = &self->progress;
    return progress->parameters[parameter] != SECTION(self, const double, PARAMETER_STARTS)[parameter] &&
           (progress->steps_from_start || SECTION(self, const bool, MOVES_START)[parameter - FIRST_MODEL_PARAMETER]);
}

/* Returns 0, or 1 + the number of an objection. */
static int64_t tune_start(Instance *self) {
    Progress *progress = &self->progress;
    const double *starts = SECTION(self, const double, PARAMETER_STARTS);
    for (int at = FIRST_MODEL_PARAMETER; at < PARAMETERS; at++)
        progress->tuned[at] = waits_for_start(self, at) && is_tunable(self, at) ? starts[at] : progress->parameters[at];
    return gridoxide_tune(&self->engine, progress->tuned + FIRST_MODEL_PARAMETER);
}

/* Ahead of the engine's `begin`. Where the values do not suit the start, those that can wait. */
bool shape_start(Instance *self) {
    Progress *progress = &self->progress;
    const double *parameters = progress->parameters;
    progress->steps_from_start = false;
    int64_t objection = tune_start(self);
    if (objection) {
        progress->steps_from_start = true;
        objection = tune_start(self);
    }
    if (objection)
        return REFUSE(self, "%s. Give a value nearer to its start, or set it in the study and "
                            "export again.", TEXT_OF(self, OBJECTIONS, objection - 1));
    if (self->code->set_step(&self->engine, parameters[STEP_PARAMETER]))
        return REFUSE(self, "a model's delay is too long to remember at a solver.step of %g s. "
                            "Set the step and the delay in the study, and export again.",
                      parameters[STEP_PARAMETER]);
    for (int event = 0; event < EVENTS; event++) {
        const double *time_and_switch = parameters + FIRST_EVENT_PARAMETER + 2 * event;
        self->engine.events_time.at[event] = time_and_switch[1] ? time_and_switch[0] : INFINITY;
    }
    progress->is_retuned = false;
    return true;
}

static double held(const Instance *self, int parameter) {
    return self->engine.devices_parameters.at[input_for(self, parameter) - FIRST_PARAMETER_INPUT];
}

/* An event or a controller may have changed it. */
void follow_engine(Instance *self, size_t parameter) {
    if (is_tunable(self, parameter) && is_under_way(self) && !is_new(self, parameter))
        self->progress.parameters[parameter] = self->progress.tuned[parameter] = held(self, parameter);
}

/* False if its model cannot take it. The engine's notice of that is dropped. */
static bool give(Instance *self, int parameter) {
    int64_t *notices = self->engine.journal_notice_count.at, before = *notices;
    double value = self->progress.parameters[parameter];
    self->code->set_input(&self->engine, input_for(self, parameter), value, -INFINITY);
    *notices = before;
    return held(self, parameter) == value;
}

/* A value may fit only once another has changed, as when both limits move past the old ones. */
void apply_tuning(Instance *self) {
    for (int refused = PARAMETERS, before = refused + 1; refused && refused < before;) {
        before = refused, refused = 0;
        for (int at = FIRST_MODEL_PARAMETER; at < PARAMETERS; at++)
            refused += is_new(self, at) && !give(self, at);
    }
}

#define MISFIT "%s cannot be %.9g, since that breaks a rule of its model or changes the form of its equations."

/* After the engine's `begin`. */
bool step_from_start(Instance *self) {
    Progress *progress = &self->progress;
    apply_tuning(self);
    for (int at = FIRST_MODEL_PARAMETER; at < PARAMETERS; at++) {
        if (is_new(self, at) && held(self, at) != progress->parameters[at])
            return REFUSE(self, MISFIT " Give a value nearer to its start, or set it in the study and "
                          "export again.", TEXT_OF(self, NAMES, FIRST_PARAMETER + at), progress->parameters[at]);
        progress->tuned[at] = progress->parameters[at];
    }
    return true;
}

void commit_tuning(Instance *self) {
    Progress *progress = &self->progress;
    apply_tuning(self);
    for (int at = FIRST_MODEL_PARAMETER; at < PARAMETERS; at++) {
        if (!is_new(self, at)) continue;
        if (held(self, at) != progress->parameters[at])
            warn(self, "At t = %.9g s, " MISFIT " It stays at %.9g.", progress->time,
                 TEXT_OF(self, NAMES, FIRST_PARAMETER + at), progress->parameters[at], held(self, at));
        progress->parameters[at] = progress->tuned[at] = held(self, at);
    }
    progress->is_retuned = false;
}
