/* Starts the compiled engine and reads it, as `Simulation` does in Python. */
#include <math.h>
#include <string.h>

#include "instance.h"

/* Turns the places of the engine's fields into addresses. */
void connect_engine(Instance *self) {
    const struct { int64_t is_saved, start, size; } *places = SECTION(self, void, PLACES);
    Engine *engine = &self->engine;
    for (size_t field = 0; field < PLACES_SIZE / sizeof *places; field++) {
        unsigned char *memory = places[field].is_saved ? self->saved : SECTION(self, unsigned char, UNSAVED);
        struct { void *at; int64_t size; } span = {memory + places[field].start, places[field].size};
        memcpy((char *)engine + field * sizeof span, &span, sizeof span);
    }
    const Code *code = self->code = code_for_processor();
    for (int64_t batch = 0; batch < engine->devices_evaluate.size; batch++) {
        engine->devices_evaluate.at[batch] = (intptr_t)code->evaluate[batch];
        engine->devices_differentiate.at[batch] = (intptr_t)code->differentiate[batch];
        engine->devices_observe.at[batch] = (intptr_t)code->observe[batch];
        engine->devices_tune.at[batch] = (intptr_t)code->tune[batch];
    }
}

static void load_saved(Instance *self, const unsigned char *saved) {
    memcpy(self->saved, saved, SAVED_SIZE);
    *self->engine.journal_observed.at = *self->engine.journal_notice_count.at = 0;
    *self->engine.equations_is_weighed.at = 0;
}

void restore_engine(Instance *self, const unsigned char *saved) {
    load_saved(self, saved);
    self->has_outputs = false;
    self->has_told_ending &= *self->engine.watch_ending.at != WATCH_RUNNING;
}

bool is_under_way(const Instance *self) {
    return self->progress.mode == MODE_RUNNING || self->progress.mode == MODE_IN_EVENT;
}

bool has_failed(int64_t status) { return status >= ENGINE_FIRST_FAILURE; }

/* For what has changed at this instant. An event that is withheld stays so. */
int64_t solve_changes(Instance *self) { return self->code->advance(&self->engine, -INFINITY, 0, 0); }

static bool start(Instance *self) {
    Progress *progress = &self->progress;
    load_saved(self, SECTION(self, const unsigned char, SAVED));
    if (!shape_start(self)) return false;
    self->code->begin(&self->engine, progress->start_time);
    if (!step_from_start(self)) return false;
    memcpy(progress->applied, SECTION(self, const double, INPUT_STARTS), INPUT_STARTS_SIZE);
    progress->time = progress->start_time;
    commit_inputs(self, -INFINITY, false);
    return true;
}

/* Only those outputs, which is quicker than all. Not for feed-through, or before the start. */
bool read_run(Instance *self, size_t first, size_t count, double *values) {
    Engine *engine = &self->engine;
    int64_t status = solve_changes(self);
    report_notices(self);
    if (has_failed(status)) return report_failure(self, status);
    Readout readout = {.probes_kind = {engine->outputs_kind.at + first, count},
                       .probes_index = {engine->outputs_index.at + first, count},
                       .probes_run = {engine->outputs_run.at + first, count},
                       .values = {values, count}};
    self->code->read_chosen(engine, &readout);
    return true;
}

static bool solve_and_read(Instance *self) {
    int64_t status = solve_changes(self);
    if (has_failed(status)) return report_failure(self, status);
    self->code->read_outputs(&self->engine);
    return self->has_outputs = true;
}

/* Leaves no trace, since a host that solves an algebraic loop tries many values. */
static bool preview_inputs(Instance *self, bool all_ports) {
    memcpy(self->spare, self->saved, SAVED_SIZE);
    /* A ramp has not yet moved, wherever it ends. Event mode has none. */
    double until = self->progress.mode == MODE_IN_EVENT ? -INFINITY : LATEST_TIME;
    int64_t status = apply_inputs(self, until, all_ports);
    bool is_read = has_failed(status) ? report_failure(self, status) : solve_and_read(self);
    load_saved(self, self->spare);
    return is_read;
}

bool refresh_outputs(Instance *self) {
    Progress *progress = &self->progress;
    if (self->has_outputs) return true;
    if (FEED_THROUGH && is_under_way(self)) {
        /* A partner's last answer belongs to another voltage, and so must wait for the next. */
        bool all_ports = !progress->is_answered;
        note_read(self);
        if (any_is_due(self, all_ports)) return preview_inputs(self, all_ports);
    }
    if (progress->mode == MODE_FAILED) {
        /* The engine has gone back to its last good point. */
        self->code->read_outputs(&self->engine);
        return true;
    }
    if (progress->needs_start && !start(self)) return false;
    bool is_read = solve_and_read(self);
    report_notices(self);
    progress->needs_start &= !is_read;
    return is_read;
}
