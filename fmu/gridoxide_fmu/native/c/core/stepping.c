/* Moves an instance through time, and through the instants at which something happens. */
#include <math.h>
#include <string.h>

#include "instance.h"

enum { STEPS_PER_CALL = 1 << 30 };
/* A host's logic that undoes itself would otherwise stop time. */
enum { MOST_EVENT_ROUNDS = 100 };

/* Counts the events and relays' actions so far. */
static int64_t actions(const Instance *self) { return *self->engine.counts_events_applied.at; }

static bool fail(Instance *self, int64_t status) {
    self->progress.time = *self->engine.clock_time.at;
    self->progress.mode = MODE_FAILED;
    return report_failure(self, status);
}

/* Does all that is due at this instant, a withheld event too. Returns the engine's status. */
static int64_t finish_instant(Instance *self) {
    int64_t status = self->code->advance(&self->engine, -INFINITY, 1, 0);
    report_notices(self);
    return status;
}

/* Stops where an event or a relay's action is due, and withholds it. One that has no delay cannot
   be withheld, but its notice makes the engine pause at that instant. */
static int64_t advance_to_action(Instance *self, double end, bool *has_found) {
    int64_t status = *self->engine.commands_withheld.at ? finish_instant(self) : ENGINE_DONE;
    if (has_failed(status)) return status;
    int64_t before = actions(self);
    do {
        status = self->code->advance(&self->engine, end, STEPS_PER_CALL, true);
        report_notices(self);
        *has_found = status == ENGINE_WITHHELD || actions(self) != before;
    } while (status == ENGINE_PAUSED && !*has_found);
    return status;
}

static bool has_reached(const Instance *self, double time) {
    return time <= *self->engine.clock_time.at + SAME_INSTANT;
}

static int64_t advance_watchfully(Instance *self, double end, Landing *landing) {
    for (;;) {
        bool has_found = false;
        int64_t status = advance_to_action(self, end, &has_found);
        if (has_failed(status) || !has_found) return status;
        landing->has_event = self->uses_event_mode;
        if (!self->may_return_early && !has_reached(self, end)) continue;
        landing->is_early = !has_reached(self, end);
        return self->uses_event_mode ? status : finish_instant(self);
    }
}

static int64_t advance_straight(Instance *self, double end) {
    int64_t status;
    do {
        status = self->code->advance(&self->engine, end, STEPS_PER_CALL, false);
        report_notices(self);
    } while (status == ENGINE_PAUSED);
    return status;
}

static bool is_sound_step(Instance *self, double time, double size) {
    double now = self->progress.time, stop = self->progress.stop_time, end = time + size;
    if (!(time >= now - CLOCK_SLACK && time <= now + CLOCK_SLACK))
        return REFUSE(self, "%s begins at %.12g s, but the FMU is at %.12g s. Begin each step where "
                            "the last one ended. To go back, set a saved state.", TERMS.step, time, now);
    if (!(size > 0 && end <= LATEST_TIME))
        return REFUSE(self, "%s needs a step size above 0 that ends by %g s, and not %g.",
                      TERMS.step, LATEST_TIME, size);
    if (end > stop + CLOCK_SLACK)
        return REFUSE(self, "%s ends at %.12g s, after the stop time of %.12g s. Give %s a later "
                            "stop time, or none.", TERMS.step, end, stop, TERMS.set_up);
    return true;
}

bool step(Instance *self, const char *call, double time, double size, Landing *landing) {
    if (!is_allowed(self, call, CALL_STEP) || !is_sound_step(self, time, size)) return false;
    Progress *progress = &self->progress;
    double end = time + size > progress->time ? time + size : progress->time;
    bool is_watchful = self->uses_event_mode || self->may_return_early;
    int64_t status = commit_inputs(self, end, true);
    close_instant(self);
    self->has_outputs = false;
    if (!has_failed(status))
        status = is_watchful ? advance_watchfully(self, end, landing) : advance_straight(self, end);
    if (has_failed(status)) return fail(self, status);
    if (!landing->is_early) {
        progress->time = end;
        memset(progress->has_acted, 0, sizeof progress->has_acted);
    } else if (*self->engine.clock_time.at > progress->time) {
        progress->time = *self->engine.clock_time.at;
    }
    return true;
}

/* Inputs jump here, even those that ramp in a step. */
static bool act_now(Instance *self) {
    outdate_sight(self);
    self->progress.has_had_event = true;
    int64_t status = commit_inputs(self, -INFINITY, false);
    self->has_outputs = false;
    if (!has_failed(status)) status = finish_instant(self);
    return !has_failed(status) || fail(self, status);
}

/* What the host has set so far answers the grid before the event, so it goes first. */
bool enter_event(Instance *self, const char *call) {
    if (!is_allowed(self, call, CALL_ENTER_EVENT)) return false;
    if (!self->uses_event_mode)
        return REFUSE(self, "%s is not allowed, since the host chose no event mode when it "
                            "instantiated the FMU.", call);
    self->progress.mode = MODE_IN_EVENT;
    self->progress.event_rounds = 0;
    return act_now(self);
}

/* Of what is certain: a relay whose delay is running may yet drop out. */
static double next_action_time(const Instance *self) {
    const Engine *engine = &self->engine;
    int64_t next = *engine->events_next.at;
    double time = next < EVENTS ? engine->events_time.at[engine->events_order.at[next]] : INFINITY;
    for (int64_t relay = 0; relay < engine->relays_acts_at.size; relay++)
        if (engine->relays_acts_at.at[relay] < time) time = engine->relays_acts_at.at[relay];
    return time;
}

/* Only a switching asks for another round: a loop of analogue values might never repeat exactly. */
bool update_event(Instance *self, const char *call, bool *needs_another, double *next_time) {
    if (!is_allowed(self, call, CALL_UPDATE_EVENT)) return false;
    bool switches = any_switch_is_due(self);
    if (switches && self->progress.event_rounds == MOST_EVENT_ROUNDS)
        return REFUSE(self, "at t = %.9g s the host has changed a switch in %d rounds in a row. Give "
                            "the logic that drives it a delay.", self->progress.time, MOST_EVENT_ROUNDS);
    int64_t before = actions(self);
    if (!act_now(self)) return false;
    *needs_another = switches || actions(self) != before;
    self->progress.event_rounds = switches ? self->progress.event_rounds + 1 : 0;
    *next_time = next_action_time(self);
    return true;
}

bool leave_event(Instance *self, const char *call) {
    if (!is_allowed(self, call, CALL_LEAVE_EVENT)) return false;
    self->progress.mode = MODE_RUNNING;
    self->has_outputs &= !FEED_THROUGH;
    return true;
}
