/* Saves and restores an instance. Serialised, a state is its own bytes and then their checksum. */
#include <stdlib.h>
#include <string.h>

#include "instance.h"

/* The format's version, and the only FMU that the state fits. */
#define LABEL "gridoxide native state 2 " GUID

typedef struct {
    char label[64];
    Progress progress;
    unsigned char saved[SAVED_SIZE];
} State;

static const size_t SERIALISED_SIZE = sizeof(State) + sizeof(uint32_t);

static bool is_own(const void *state) { return state && !memcmp(state, LABEL, sizeof LABEL); }

static bool refuse_foreign(Instance *self) {
    return REFUSE(self, "this state is not from this FMU. Set only a state that it has saved.");
}

/* A host may hand back an earlier state, to have its memory used again. */
static State *room_for(Instance *self, void **state, bool reuses) {
    if (!state || (reuses && *state && !is_own(*state))) {
        refuse_foreign(self);
        return NULL;
    }
    State *room = reuses && *state ? *state : calloc(1, sizeof(State));
    if (!room) REFUSE(self, "there is too little memory for a state.");
    return *state = room;
}

bool save_state(Instance *self, void **state) {
    State *copy = self ? room_for(self, state, true) : NULL;
    if (!copy) return false;
    memcpy(copy->label, LABEL, sizeof LABEL);
    copy->progress = self->progress;
    memcpy(copy->saved, self->saved, SAVED_SIZE);
    return true;
}

bool restore_state(Instance *self, const void *state) {
    if (!self) return false;
    if (!is_own(state)) return refuse_foreign(self);
    self->progress = ((const State *)state)->progress;
    restore_engine(self, ((const State *)state)->saved);
    return true;
}

bool free_state(Instance *self, void **state) {
    if (!self) return false;
    if (!state || !*state) return true;
    if (!is_own(*state)) return refuse_foreign(self);
    free(*state);
    *state = NULL;
    return true;
}

bool size_of_state(Instance *self, const void *state, size_t *size) {
    if (!self) return false;
    if (!is_own(state) || !size) return refuse_foreign(self);
    *size = SERIALISED_SIZE;
    return true;
}

bool serialise_state(Instance *self, const void *state, void *bytes, size_t size) {
    if (!self) return false;
    if (!is_own(state)) return refuse_foreign(self);
    if (!bytes || size < SERIALISED_SIZE)
        return REFUSE(self, "the state does not fit. Ask %s for its size.", TERMS.state_size);
    uint32_t sum = checksum(state, sizeof(State));
    memcpy(bytes, state, sizeof(State));
    memcpy((char *)bytes + sizeof(State), &sum, sizeof sum);
    return true;
}

bool deserialise_state(Instance *self, const void *bytes, size_t size, void **state) {
    if (!self) return false;
    if (size < sizeof LABEL || !is_own(bytes)) return refuse_foreign(self);
    uint32_t sum = size == SERIALISED_SIZE ? checksum(bytes, sizeof(State)) : 0;
    if (size != SERIALISED_SIZE || memcmp((const char *)bytes + sizeof(State), &sum, sizeof sum))
        return REFUSE(self, "the state is damaged or cut short. Save it again.");
    /* The standard does not promise that `*state` holds anything here. */
    State *copy = room_for(self, state, false);
    if (copy) memcpy(copy, bytes, sizeof(State));
    return copy;
}
