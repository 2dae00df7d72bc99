/* Hands the engine the inputs that the host has set, in the order in which they act. */
#include <math.h>
#include <string.h>

#include "instance.h"

static bool is_port_power(const Instance *self, size_t slot) {
    return slot < INPUTS && SECTION(self, const bool, IS_PORT_POWER)[slot] && is_under_way(self);
}

/* A port's power that is set again is news, since the voltage has moved. */
bool take_answer(Instance *self, size_t slot) {
    if (!is_port_power(self, slot)) return false;
    self->progress.applied[slot] = NAN;
    bool is_outdated = self->progress.sight == OUTDATED && !SECTION(self, const bool, IS_LAGGING)[slot];
    self->progress.answered_vm[slot] = is_outdated ? self->progress.seen_vm[slot] : -1;
    self->progress.answers_changes = self->progress.shows_changes;
    self->progress.is_answered = true;
    return true;
}

/* At a step, a port's power acts even if unchanged: at a new voltage it is a new current. But it
   has not answered the voltage at an early return, or the one that it has itself just made. */
static bool is_due(const Instance *self, int input, bool all_ports) {
    const Progress *progress = &self->progress;
    return progress->inputs[input] != progress->applied[input] ||
           (all_ports && is_port_power(self, input) && !progress->has_acted[input]);
}

bool any_is_due(const Instance *self, bool all_ports) {
    for (int input = 0; input < INPUTS; input++)
        if (is_due(self, input, all_ports)) return true;
    return self->progress.is_retuned;
}

bool any_switch_is_due(const Instance *self) {
    for (int input = 0; input < INPUTS; input++)
        if (SECTION(self, const bool, IS_SWITCH)[input] && is_due(self, input, false)) return true;
    return false;
}

/* With feed-through, what a read shows decides the order. */
void note_read(Instance *self) {
    Progress *progress = &self->progress;
    progress->shows_changes = progress->is_retuned;
    for (int input = 0; input < INPUTS; input++)
        progress->shows_changes |= !is_port_power(self, input) && is_due(self, input, false);
    if (!progress->was_read) memcpy(progress->first_read, progress->inputs, sizeof progress->inputs);
    progress->was_read = true;
}

/* As in turns.py. A late partner is taken to have the instant's first read, and a prompt one the
   last read before its port is set. */
typedef enum { FIRST, AFTER_FIRST_READ, AFTER_LAST_READ, TURNS } Turn;

static Turn turn_of(const Instance *self, int input) {
    const Progress *progress = &self->progress;
    if (!progress->was_read) return FIRST;
    if (SECTION(self, const bool, IS_LAGGING)[input]) return AFTER_FIRST_READ;
    if (is_port_power(self, input)) return progress->answers_changes ? AFTER_LAST_READ : FIRST;
    bool was_shown = progress->inputs[input] == progress->first_read[input];
    return HAS_LAGGING_PORT && !was_shown ? AFTER_FIRST_READ : FIRST;
}

static bool has_port_due(const Instance *self, Turn turn, bool all_ports) {
    for (int input = 0; input < INPUTS; input++)
        if (is_port_power(self, input) && is_due(self, input, all_ports) && turn_of(self, input) == turn)
            return true;
    return false;
}

/* One that ramps reaches its value at `until`. */
static void apply_input(Instance *self, int input, double until) {
    const Progress *progress = &self->progress;
    bool is_answer = __builtin_isnan(progress->applied[input]);
    if (is_answer) *self->engine.ports_stated_vm.at = progress->answered_vm[input];
    self->code->set_input(&self->engine, SECTION(self, const int64_t, INPUT_INDICES)[input],
                          progress->inputs[input],
                          SECTION(self, const bool, RAMPS)[input] ? until : -INFINITY);
    *self->engine.ports_stated_vm.at = -1;
}

/* Returns the engine's status. `has_others`: changes that are not a port's await a solution. */
static int64_t take_turns(Instance *self, double until, bool all_ports, bool has_others) {
    for (Turn turn = FIRST; turn < (self->progress.was_read ? TURNS : FIRST + 1); turn++) {
        if (turn != FIRST && has_others && has_port_due(self, turn, all_ports)) {
            int64_t status = solve_changes(self);
            if (has_failed(status)) return status;
            has_others = false;
        }
        for (int input = 0; input < INPUTS; input++)
            if (is_due(self, input, all_ports) && turn_of(self, input) == turn) {
                apply_input(self, input, until);
                has_others |= !is_port_power(self, input);
            }
    }
    return ENGINE_DONE;
}

/* Changes only the engine. */
int64_t apply_inputs(Instance *self, double until, bool all_ports) {
    if (self->progress.is_retuned) apply_tuning(self);
    return take_turns(self, until, all_ports, self->progress.is_retuned);
}

int64_t commit_inputs(Instance *self, double until, bool all_ports) {
    Progress *progress = &self->progress;
    bool is_retuned = progress->is_retuned;
    if (is_retuned) commit_tuning(self);
    int64_t status = take_turns(self, until, all_ports, is_retuned);
    for (int input = 0; input < INPUTS; input++) {
        progress->has_acted[input] |= is_port_power(self, input) && is_due(self, input, all_ports);
        progress->applied[input] = progress->inputs[input];
    }
    progress->shows_changes = progress->was_read = progress->answers_changes = false;
    return status;
}
