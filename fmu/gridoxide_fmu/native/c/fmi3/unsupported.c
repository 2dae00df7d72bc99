/* The calls that FMI wants in every binary, for features that the description does not offer. */
#include "core/instance.h"
#include "fmi3Functions.h"

#define UNSUPPORTED(name, ...)                                    \
    fmi3Status fmi3##name(fmi3Instance self, ##__VA_ARGS__) {     \
        if (self) REFUSE((Instance *)self, NOT_OFFERED, __func__); \
        return fmi3Error;                                         \
    }
#define REFERENCES const fmi3ValueReference references[], size_t count
#define DERIVATIVE                                                                       \
    REFERENCES, const fmi3ValueReference knowns[], size_t known_count, const fmi3Float64 seed[], \
        size_t seed_count, fmi3Float64 result[], size_t result_count

UNSUPPORTED(EnterConfigurationMode)
UNSUPPORTED(ExitConfigurationMode)
UNSUPPORTED(GetDirectionalDerivative, DERIVATIVE)
UNSUPPORTED(GetAdjointDerivative, DERIVATIVE)
UNSUPPORTED(GetOutputDerivatives, REFERENCES, const fmi3Int32 orders[], fmi3Float64 values[], size_t size)
UNSUPPORTED(GetNumberOfVariableDependencies, fmi3ValueReference reference, size_t *count)
UNSUPPORTED(GetVariableDependencies, fmi3ValueReference reference, size_t elements[],
            fmi3ValueReference knowns[], size_t known_elements[], fmi3DependencyKind kinds[], size_t count)

/* Clocks, and scheduled execution */
UNSUPPORTED(GetIntervalDecimal, REFERENCES, fmi3Float64 intervals[], fmi3IntervalQualifier qualifiers[])
UNSUPPORTED(GetIntervalFraction, REFERENCES, fmi3UInt64 counters[], fmi3UInt64 resolutions[],
            fmi3IntervalQualifier qualifiers[])
UNSUPPORTED(GetShiftDecimal, REFERENCES, fmi3Float64 shifts[])
UNSUPPORTED(GetShiftFraction, REFERENCES, fmi3UInt64 counters[], fmi3UInt64 resolutions[])
UNSUPPORTED(SetIntervalDecimal, REFERENCES, const fmi3Float64 intervals[])
UNSUPPORTED(SetIntervalFraction, REFERENCES, const fmi3UInt64 counters[], const fmi3UInt64 resolutions[])
UNSUPPORTED(SetShiftDecimal, REFERENCES, const fmi3Float64 shifts[])
UNSUPPORTED(SetShiftFraction, REFERENCES, const fmi3UInt64 counters[], const fmi3UInt64 resolutions[])
UNSUPPORTED(ActivateModelPartition, fmi3ValueReference clock, fmi3Float64 time)

/* Model exchange */
UNSUPPORTED(EnterContinuousTimeMode)
UNSUPPORTED(CompletedIntegratorStep, fmi3Boolean is_final, fmi3Boolean *has_event, fmi3Boolean *must_end)
UNSUPPORTED(SetTime, fmi3Float64 time)
UNSUPPORTED(SetContinuousStates, const fmi3Float64 states[], size_t count)
UNSUPPORTED(GetContinuousStates, fmi3Float64 states[], size_t count)
UNSUPPORTED(GetContinuousStateDerivatives, fmi3Float64 derivatives[], size_t count)
UNSUPPORTED(GetNominalsOfContinuousStates, fmi3Float64 nominals[], size_t count)
UNSUPPORTED(GetEventIndicators, fmi3Float64 indicators[], size_t count)
UNSUPPORTED(GetNumberOfEventIndicators, size_t *count)
UNSUPPORTED(GetNumberOfContinuousStates, size_t *count)
