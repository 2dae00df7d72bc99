/* Makes an instance, and takes it through its initialisation and to its end. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instance.h"

enum { CACHE_LINE = 64 };

static const char *const mode_names[] = MODE_NAMES;
static const struct { int modes; Mode advised; } rules[] = CALL_RULES;

const char *mode_name(const Instance *self) { return mode_names[self->progress.mode]; }

bool may(const Instance *self, Call kind) { return rules[kind].modes >> self->progress.mode & 1; }

bool is_allowed(Instance *self, const char *call, Call kind) {
    if (!self) return false;
    return may(self, kind) ||
           REFUSE(self, "%s is not allowed %s. Call it %s; %s starts the FMU afresh.", call,
                  mode_name(self), mode_names[rules[kind].advised], TERMS.reset);
}

static unsigned char *aligned(void *address) {
    return (unsigned char *)address + -(uintptr_t)address % CACHE_LINE;
}

/* One block holds the instance and all that it points to. */
static Instance *allocate(struct Host host) {
    size_t spare_size = FEED_THROUGH ? SAVED_SIZE : 0, name_size = strlen(host.name) + 1;
    size_t size = sizeof(Instance) + RESOURCE_SIZE + SAVED_SIZE + spare_size + name_size;
    Instance *self = calloc(1, size + 2 * CACHE_LINE);
    if (!self) return NULL;
    self->resource = aligned(self + 1);
    self->saved = aligned(self->resource + RESOURCE_SIZE);
    self->spare = self->saved + SAVED_SIZE;
    self->host = host;
    self->host.name = memcpy(self->spare + spare_size, host.name, name_size);
    return self;
}

static bool load(Instance *self, const char *token, FILE *resource, const char *location) {
    if (!token || strcmp(token, GUID))
        return REFUSE(self, "the %s is not this binary's, " GUID ". Unpack the FMU again, into an "
                            "empty folder.", TERMS.token);
    if (!read_resource(self, resource, location)) return false;
    connect_engine(self);
    reset(self);
    return true;
}

/* Closes `resource`, which may be null. `free` ends the instance. */
Instance *instantiate(struct Host host, const char *token, FILE *resource, const char *location) {
    Instance *self = allocate(host);
    bool is_loaded = self ? load(self, token, resource, location)
                          : refuse(&host, "there is too little memory.");
    if (resource) fclose(resource);
    if (is_loaded) return self;
    free(self);
    return NULL;
}

void reset(Instance *self) {
    Progress *progress = memset(&self->progress, 0, sizeof *progress);
    progress->mode = MODE_INSTANTIATED;
    progress->needs_start = true;
    progress->stop_time = INFINITY;
    memcpy(progress->inputs, SECTION(self, const double, INPUT_STARTS), INPUT_STARTS_SIZE);
    memcpy(progress->parameters, SECTION(self, const double, PARAMETER_STARTS), PARAMETER_STARTS_SIZE);
    memset(&self->warned, 0, sizeof self->warned);
    restore_engine(self, SECTION(self, const unsigned char, SAVED));
}

bool set_up(Instance *self, const char *call, double start, double stop) {
    if (!is_allowed(self, call, CALL_SET_UP)) return false;
    if (!(start >= -LATEST_TIME && start <= LATEST_TIME && stop >= start))
        return REFUSE(self, "%s cannot run from %g s to %g s. Give a start time within %g s of 0, "
                            "and a stop time that is not before it.", call, start, stop, LATEST_TIME);
    self->progress.time = self->progress.start_time = start;
    self->progress.stop_time = stop;
    self->progress.needs_start = true;
    self->has_outputs = false;
    return true;
}

bool enter_initialisation(Instance *self, const char *call) {
    if (!is_allowed(self, call, CALL_ENTER_INITIALISATION)) return false;
    self->progress.mode = MODE_INITIALISING;
    return true;
}

static void warn_of_first_steps(Instance *self) {
    const char *format = "%s was set during initialisation, and acts as a step from the exported "
                         "start: a native FMU solves no power flow.";
    for (int input = 0; input < INPUTS; input++)
        if (self->progress.inputs[input] != SECTION(self, const double, INPUT_STARTS)[input])
            warn(self, format, TEXT_OF(self, NAMES, input));
    for (int at = FIRST_MODEL_PARAMETER; at < PARAMETERS; at++)
        if (waits_for_start(self, at) && is_tunable(self, at))
            warn(self, format, TEXT_OF(self, NAMES, FIRST_PARAMETER + at));
}

bool exit_initialisation(Instance *self, const char *call) {
    if (!is_allowed(self, call, CALL_EXIT_INITIALISATION) || !refresh_outputs(self)) return false;
    warn_of_first_steps(self);
#ifdef LATE_START_FORMAT
    if (self->progress.start_time > 0) warn(self, LATE_START_FORMAT, self->progress.start_time);
#endif
    self->progress.mode = self->uses_event_mode ? MODE_IN_EVENT : MODE_RUNNING;
    self->has_outputs = !FEED_THROUGH;
    return true;
}

bool terminate(Instance *self, const char *call) {
    if (!is_allowed(self, call, CALL_TERMINATE)) return false;
    self->progress.mode = MODE_TERMINATED;
    return true;
}
