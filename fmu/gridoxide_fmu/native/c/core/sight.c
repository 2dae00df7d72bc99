/* A partner answers the voltage that the host has read. In event mode the grid moves on within an
   instant, so that need not be the voltage which the engine has when the answer comes. */
#include <math.h>

#include "instance.h"

static int32_t port_of(const Instance *self, int input) {
    return self->engine.inputs_slot.at[SECTION(self, const int64_t, INPUT_INDICES)[input]] / 2;
}

static double present_vm(const Instance *self, int input) {
    const Engine *engine = &self->engine;
    const double *voltage = engine->equations_start.at + 2 * engine->ports_bus.at[port_of(self, input)];
    return sqrt(voltage[0] * voltage[0] + voltage[1] * voltage[1]);
}

/* Just before a call of event mode acts. */
void outdate_sight(Instance *self) {
    Progress *progress = &self->progress;
    if (progress->sight != SEEN) return;
    for (int input = 0; input < INPUTS; input++)
        if (SECTION(self, const bool, IS_PORT_POWER)[input]) progress->seen_vm[input] = present_vm(self, input);
    progress->sight = OUTDATED;
}

/* Once a step's inputs have acted. A late partner will answer this instant's last read. With
   feed-through it is taken to have the first, which the order of the inputs provides for. */
void close_instant(Instance *self) {
    Progress *progress = &self->progress;
    Engine *engine = &self->engine;
    bool is_known = HAS_LAGGING_PORT && !FEED_THROUGH && progress->has_had_event && progress->sight != UNSEEN;
    for (int input = 0; input < INPUTS && is_known; input++) {
        if (!SECTION(self, const bool, IS_LAGGING)[input]) continue;
        bool is_outdated = progress->sight == OUTDATED;
        if (engine->ports_exchanges_time.at[port_of(self, input)] == *engine->clock_time.at)
            engine->ports_exchanges_vm.at[port_of(self, input)] =
                is_outdated ? progress->seen_vm[input] : present_vm(self, input);
    }
    progress->sight = UNSEEN;
    progress->has_had_event = false;
}
