/* The calls that FMI wants in every binary, for features that the description does not offer. */
#include "front.h"

static fmi2Status unsupported(Instance *self, const char *call) {
    if (self) REFUSE(self, NOT_OFFERED, call);
    return fmi2Error;
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component self, const fmi2ValueReference unknowns[],
                                        size_t unknown_count, const fmi2ValueReference knowns[],
                                        size_t known_count, const fmi2Real seed[], fmi2Real result[]) {
    return unsupported(self, __func__);
}

fmi2Status fmi2SetRealInputDerivatives(fmi2Component self, const fmi2ValueReference references[],
                                       size_t count, const fmi2Integer orders[], const fmi2Real values[]) {
    return unsupported(self, __func__);
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component self, const fmi2ValueReference references[],
                                        size_t count, const fmi2Integer orders[], fmi2Real values[]) {
    return unsupported(self, __func__);
}

fmi2Status fmi2CancelStep(fmi2Component self) { return unsupported(self, __func__); }

/* fmi2Discard is the standard's answer for a status that is not available. */

fmi2Status fmi2GetStatus(fmi2Component self, const fmi2StatusKind kind, fmi2Status *value) {
    return self ? fmi2Discard : fmi2Error;
}

fmi2Status fmi2GetIntegerStatus(fmi2Component self, const fmi2StatusKind kind, fmi2Integer *value) {
    return self ? fmi2Discard : fmi2Error;
}

fmi2Status fmi2GetStringStatus(fmi2Component self, const fmi2StatusKind kind, fmi2String *value) {
    return self ? fmi2Discard : fmi2Error;
}
