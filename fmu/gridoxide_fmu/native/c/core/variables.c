/* Gets and sets variables. A call with one bad item sets none. */
#include <float.h>

#include "instance.h"

/* What a value reference stands for: a run in the table of slots. An array has more than one. */
typedef struct {
    uint32_t type, first, count, is_unbroken; /* its slots follow each other */
} Variable;

typedef struct {
    const uint32_t *at, *end;
} Slots;

static Slots slots_of(const Instance *self, uint32_t reference) {
    Variable variable = SECTION(self, const Variable, VARIABLES)[reference];
    const uint32_t *first = SECTION(self, const uint32_t, SLOTS) + variable.first;
    return (Slots){first, first + variable.count};
}

static bool check_references(Instance *self, Access access) {
    if (access.reference_count && !(access.references && access.values))
        return REFUSE(self, "a list of value references or of values is a null pointer.");
    const Variable *variables = SECTION(self, const Variable, VARIABLES);
    size_t count = 0;
    for (size_t at = 0; at < access.reference_count; at++) {
        uint32_t reference = access.references[at];
        if (reference >= VARIABLES_SIZE / sizeof *variables || variables[reference].type != access.type)
            return REFUSE(self, "no %s variable has the value reference %u. Take references and "
                                "types from this FMU's modelDescription.xml.", access.type_name, reference);
        count += variables[reference].count;
    }
    return count == access.value_count ||
           REFUSE(self, "these variables have %.0f values, and not %.0f. Count each element of an "
                        "array.", (double)count, (double)access.value_count);
}

static bool is_output(uint32_t slot) { return slot - FIRST_OUTPUT < (unsigned)OUTPUTS; }

static double *place_of(Instance *self, uint32_t slot) {
    if (is_output(slot)) return &self->engine.journal_readings.at[slot - FIRST_OUTPUT];
    if (slot == TIME_SLOT) return &self->progress.time;
    if (slot < FIRST_PARAMETER) return &self->progress.inputs[slot];
    follow_engine(self, slot - FIRST_PARAMETER);
    return &self->progress.parameters[slot - FIRST_PARAMETER];
}

static void copy_out(Instance *self, Access access, Slots slots, char *into) {
    for (; slots.at < slots.end; slots.at++, into += access.value_size) {
        if (access.type == REAL) *(double *)into = *place_of(self, *slots.at);
        else if (access.type == STRING) *(const char **)into = TEXT_OF(self, NAMES, *slots.at);
        else if (access.value_size == sizeof(bool)) *(bool *)into = *place_of(self, *slots.at) != 0;
        else *(int *)into = *place_of(self, *slots.at) != 0;
    }
}

bool get(Instance *self, Access access) {
    if (!self || !check_references(self, access)) return false;
    char *into = access.values;
    for (size_t at = 0; at < access.reference_count; at++) {
        Variable variable = SECTION(self, const Variable, VARIABLES)[access.references[at]];
        Slots slots = slots_of(self, access.references[at]);
        bool is_stale = !self->has_outputs && access.type != STRING && is_output(*slots.at);
        bool is_run = access.type == REAL && variable.count > 1 && variable.is_unbroken;
        if (is_stale && is_run && !FEED_THROUGH && is_under_way(self)) {
            if (!read_run(self, *slots.at - FIRST_OUTPUT, variable.count, (double *)into)) return false;
        } else {
            if (is_stale && !refresh_outputs(self)) return false;
            copy_out(self, access, slots, into);
        }
        if (access.type == REAL && is_output(*slots.at) && self->uses_event_mode && is_under_way(self))
            self->progress.sight = SEEN;
        into += variable.count * access.value_size;
    }
    return true;
}

static bool check_value(Instance *self, uint32_t slot, double value) {
    if (slot == TIME_SLOT) return REFUSE(self, "only a step moves the time. Set inputs and parameters.");
    const char *name = TEXT_OF(self, NAMES, slot);
    if (is_output(slot)) return REFUSE(self, "%s is an output. Set only inputs and parameters.", name);
    if (!(value >= -DBL_MAX && value <= DBL_MAX))
        return REFUSE(self, "%s takes a finite number, and not %g. It keeps its last value.", name, value);
    if (slot < FIRST_PARAMETER || value == *place_of(self, slot)) return true;
    if (!may(self, CALL_SET_FIXED) && !is_tunable(self, slot - FIRST_PARAMETER))
        return REFUSE(self, "the parameter %s is fixed after initialisation. Set it before %s; %s "
                            "starts the FMU afresh.", name, TERMS.exit_initialisation, TERMS.reset);
    if (slot == FIRST_PARAMETER + STEP_PARAMETER && value < SHORTEST_STEP)
        return REFUSE(self, "%s is %g. Make it at least %g s.", name, value, SHORTEST_STEP);
    return true;
}

/* Values only wait here: for the start, the next step, or the end of an event's round. */
static bool keep_value(Instance *self, uint32_t slot, double value) {
    Progress *progress = &self->progress;
    double *place = place_of(self, slot);
    if (!take_answer(self, slot) && *place == value) return true;
    *place = value;
    progress->needs_start |= !is_under_way(self);
    progress->is_retuned |= slot >= FIRST_PARAMETER;
    if (progress->needs_start || FEED_THROUGH) self->has_outputs = false;
    return true;
}

static double given(Access access, size_t at) {
    if (access.type == REAL) return ((const double *)access.values)[at];
    if (access.value_size == sizeof(bool)) return ((const unsigned char *)access.values)[at] != 0;
    return ((const int *)access.values)[at] != 0;
}

static bool for_each_value(Instance *self, Access access, bool action(Instance *, uint32_t, double)) {
    size_t taken = 0;
    for (size_t at = 0; at < access.reference_count; at++)
        for (Slots slots = slots_of(self, access.references[at]); slots.at < slots.end; slots.at++)
            if (!action(self, *slots.at, given(access, taken++))) return false;
    return true;
}

bool set(Instance *self, const char *call, Access access) {
    if (!is_allowed(self, call, CALL_SET) || !check_references(self, access)) return false;
    if (access.type == STRING && access.reference_count)
        return REFUSE(self, "an array's names are constants. Set only inputs and parameters.");
    return for_each_value(self, access, check_value) && for_each_value(self, access, keep_value);
}
