/* The loops of fmu.py, in C so that Python's cost of a call is in no figure. 1 is a failure. */
#include <stdlib.h>
#include <time.h>

#include "fmi2FunctionTypes.h"
#include "fmi3FunctionTypes.h"

int bare(long (*advance)(void *, double, long, long), void *engine, double size, int steps) {
    for (int step = 1; step <= steps; step++) {
        long status;
        while ((status = advance(engine, step * size, 1 << 30, 0)) == PAUSED) {}
        if (status) return 1;
    }
    return 0;
}

int fmi2(fmi2DoStepTYPE *do_step, void *fmu, double size, int steps) {
    for (int step = 0; step < steps; step++)
        if (do_step(fmu, step * size, size, 1)) return 1;
    return 0;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* With early return and event mode. If `width` is not 0, it reads that array after each step. */
int fmi3(fmi3DoStepTYPE *do_step, fmi3EnterEventModeTYPE *enter, fmi3UpdateDiscreteStatesTYPE *update,
         fmi3EnterStepModeTYPE *leave, fmi3GetFloat64TYPE *get, void *fmu, double size, int steps,
         fmi3ValueReference array, int width, double *reading_seconds) {
    double *values = malloc((width + 1) * sizeof *values), time = 0, next;
    fmi3Boolean has_event, is_early, ignored;
    int failed = 0;
    for (int step = 1; step <= steps && !failed; step++) {
        do {
            failed |= do_step(fmu, time, step * size - time, 1, &has_event, &ignored, &is_early, &time) > fmi3Warning;
            if (has_event)
                failed |= (enter(fmu) | update(fmu, &ignored, &ignored, &ignored, &ignored, &ignored, &next) |
                           leave(fmu)) > fmi3Warning;
        } while (is_early && !failed);
        if (!width) continue;
        double began = now();
        failed |= get(fmu, &array, 1, values, width) > fmi3Warning;
        *reading_seconds += now() - began;
    }
    free(values);
    return failed;
}
