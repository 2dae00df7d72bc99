/* The external functions of a Modelica block that gridoxide has exported. They drive the native
   FMU beside this file through FMI 2.

   The binary is loaded by its path and not linked, since every FMU has the same function names.
   A Modelica tool compiles all packages' C as one unit, so each name here begins with the
   package's. It may also repeat a call at one instant, so a repeated call changes nothing. */
#ifndef PACKAGE_BLOCK_C
#define PACKAGE_BLOCK_C

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ModelicaUtilities.h"

#if defined(_WIN64)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define PACKAGE_BINARY "win64/PACKAGE.dll"

static void *PACKAGE_load(const char *path) {
    wchar_t wide[4096];
    return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 4096) ? LoadLibraryW(wide) : NULL;
}
#define PACKAGE_find(library, name) (void *)GetProcAddress(library, name)
#define PACKAGE_unload FreeLibrary
#define PACKAGE_why_not_loaded() "Windows refuses it"
#else
#include <dlfcn.h>
#if defined(__APPLE__) && defined(__aarch64__)
#define PACKAGE_BINARY "aarch64-darwin/PACKAGE.dylib"
#elif defined(__APPLE__)
#define PACKAGE_BINARY "darwin64/PACKAGE.dylib"
#elif defined(__aarch64__)
#define PACKAGE_BINARY "aarch64-linux/PACKAGE.so"
#else
#define PACKAGE_BINARY "linux64/PACKAGE.so"
#endif

#define PACKAGE_load(path) dlopen(path, RTLD_NOW | RTLD_LOCAL)
#define PACKAGE_find dlsym
#define PACKAGE_unload dlclose
#define PACKAGE_why_not_loaded dlerror
#endif

enum { PACKAGE_WARNING = 1, PACKAGE_CO_SIMULATION = 1, PACKAGE_TEXT = 1800 };
/* Where the block's three events lie, in thousandths of an exchange after it. */
enum { PACKAGE_ADVANCE = -1, PACKAGE_SETTLE = 1, PACKAGE_HOLD = 2 };

typedef struct {
    /* FMI's types are spelt out, since the tool may have included the standard's headers. */
    struct {
        void (*log)(void *, const char *, int, const char *, const char *, ...);
        void *allocate, *free, *step_finished, *environment;
    } callbacks;
    void *(*Instantiate)(const char *, int, const char *, const char *, const void *, int, int);
    void (*FreeInstance)(void *);
    int (*Reset)(void *);
    int (*SetupExperiment)(void *, int, double, double, int, double);
    int (*EnterInitializationMode)(void *);
    int (*ExitInitializationMode)(void *);
    int (*DoStep)(void *, double, double, int);
    int (*GetReal)(void *, const unsigned *, size_t, double *);
    int (*SetReal)(void *, const unsigned *, size_t, const double *);
    int (*GetBoolean)(void *, const unsigned *, size_t, int *);
    int (*SetBoolean)(void *, const unsigned *, size_t, const int *);
    void *library, *fmu;

    /* Value references run through the inputs, the outputs and then the parameters. */
    unsigned inputs, outputs, parameters;
    int *is_boolean;
    double start_time, exchange, *parameter_values;
    int reached, held; /* the last exchanges with outputs and with inputs; -1 before the first */
    char name[256];
    char failure[PACKAGE_TEXT];
} PACKAGE_Grid;

/* An error is only kept here: ModelicaError never returns, and the FMU's call must. */
static void PACKAGE_log(void *grid, const char *name, int status, const char *category,
                        const char *format, ...) {
    PACKAGE_Grid *self = grid;
    char text[PACKAGE_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (status > PACKAGE_WARNING) strcpy(self->failure, text);
    else ModelicaFormatWarning("%s: %s", self->name, text);
}

/* A failure lasts, so that a solver that tries again cannot go on with stale outputs. */
static void PACKAGE_check(PACKAGE_Grid *self, int status) {
    if (status > PACKAGE_WARNING || *self->failure)
        ModelicaFormatError("%s: %s", self->name, self->failure);
}

static double PACKAGE_get(PACKAGE_Grid *self, unsigned reference) {
    double real = 0;
    int boolean = 0;
    if (self->is_boolean[reference])
        PACKAGE_check(self, self->GetBoolean(self->fmu, &reference, 1, &boolean));
    else
        PACKAGE_check(self, self->GetReal(self->fmu, &reference, 1, &real));
    return self->is_boolean[reference] ? boolean : real;
}

static void PACKAGE_set(PACKAGE_Grid *self, unsigned reference, double real) {
    int boolean = real != 0;
    if (self->is_boolean[reference])
        PACKAGE_check(self, self->SetBoolean(self->fmu, &reference, 1, &boolean));
    else
        PACKAGE_check(self, self->SetReal(self->fmu, &reference, 1, &real));
}

static void PACKAGE_read(PACKAGE_Grid *self, double *outputs) {
    for (unsigned at = 0; at < self->outputs; at++)
        outputs[at] = PACKAGE_get(self, self->inputs + at);
}

static void PACKAGE_close(void *grid) {
    PACKAGE_Grid *self = grid;
    if (!self) return;
    if (self->fmu) self->FreeInstance(self->fmu);
    if (self->library) PACKAGE_unload(self->library);
    free(self->is_boolean);
    free(self->parameter_values);
    free(self);
}

/* Leaves `fmu` null, and the reason in `failure`, if it cannot. */
static void PACKAGE_instantiate(PACKAGE_Grid *self, const char *folder, const char *guid) {
    char path[4200];
    snprintf(path, sizeof path, "%s/binaries/" PACKAGE_BINARY, folder);
    self->library = PACKAGE_load(path);
    if (!self->library) {
        snprintf(self->failure, PACKAGE_TEXT,
                 "cannot load %.700s (%.800s). Copy the whole package, or export it again with "
                 "this computer's --platform.", path, PACKAGE_why_not_loaded());
        return;
    }
    snprintf(self->failure, PACKAGE_TEXT, "%.700s is no FMU's binary. Export the package again.", path);
#define PACKAGE_FIND(name) \
    if (!(*(void **)&self->name = PACKAGE_find(self->library, "fmi2" #name))) return
    PACKAGE_FIND(Instantiate);
    PACKAGE_FIND(FreeInstance);
    PACKAGE_FIND(Reset);
    PACKAGE_FIND(SetupExperiment);
    PACKAGE_FIND(EnterInitializationMode);
    PACKAGE_FIND(ExitInitializationMode);
    PACKAGE_FIND(DoStep);
    PACKAGE_FIND(GetReal);
    PACKAGE_FIND(SetReal);
    PACKAGE_FIND(GetBoolean);
    PACKAGE_FIND(SetBoolean);
    *self->failure = 0;
    self->callbacks.log = PACKAGE_log;
    self->callbacks.environment = self;
    /* gridoxide's binary takes a plain path for a URI. */
    snprintf(path, sizeof path, "%s/resources", folder);
    self->fmu = self->Instantiate(self->name, PACKAGE_CO_SIMULATION, guid, path, &self->callbacks, 0, 1);
}

static void *PACKAGE_open(const char *name, const char *folder, const char *guid, int inputs,
                          int outputs, int parameters, const int *is_boolean) {
    size_t variables = (size_t)inputs + outputs + parameters;
    PACKAGE_Grid *self = calloc(1, sizeof *self);
    if (self) {
        self->is_boolean = calloc(variables, sizeof(int));
        self->parameter_values = calloc(parameters, sizeof(double));
    }
    if (!self || !self->is_boolean || !self->parameter_values) {
        PACKAGE_close(self);
        ModelicaFormatError("%s: there is too little memory.", name);
    }
    memcpy(self->is_boolean, is_boolean, variables * sizeof(int));
    snprintf(self->name, sizeof self->name, "%s", name);
    self->inputs = inputs;
    self->outputs = outputs;
    self->parameters = parameters;
    self->reached = self->held = -1;
    PACKAGE_instantiate(self, folder, guid);
    /* The next call reports any failure, when there is an object for the tool to close. */
    return self;
}

static void PACKAGE_check_range(PACKAGE_Grid *self, double time) {
    if (!(fabs(time) <= LATEST_TIME) && !*self->failure)
        snprintf(self->failure, PACKAGE_TEXT,
                 "the grid cannot run at %.9g s. Keep the start and stop times within %g s of 0.",
                 time, LATEST_TIME);
    PACKAGE_check(self, 0);
}

static void PACKAGE_start(void *grid, double time, double exchange, const double *parameters,
                          double *outputs) {
    PACKAGE_Grid *self = grid;
    size_t size = self->parameters * sizeof(double);
    PACKAGE_check_range(self, time);
    if (!(exchange >= 1e-6 && exchange <= 1e9))
        ModelicaFormatError("%s: exchange is %g. Give it from 1e-6 to 1e9 s.", self->name, exchange);
    int is_repeat = self->reached == 0 && self->held < 0 && self->start_time == time &&
                    !memcmp(self->parameter_values, parameters, size);
    self->exchange = exchange;
    if (!is_repeat) {
        PACKAGE_check(self, self->Reset(self->fmu));
        PACKAGE_check(self, self->SetupExperiment(self->fmu, 0, 0, time, 0, 0));
        for (unsigned at = 0; at < self->parameters; at++)
            PACKAGE_set(self, self->inputs + self->outputs + at, parameters[at]);
        PACKAGE_check(self, self->EnterInitializationMode(self->fmu));
        PACKAGE_check(self, self->ExitInitializationMode(self->fmu));
        memcpy(self->parameter_values, parameters, size);
        self->start_time = time;
        self->reached = 0;
        self->held = -1;
    }
    PACKAGE_read(self, outputs);
}

/* The tool's clock gathers rounding errors, so the grid's time comes from this count. */
static int PACKAGE_nearest_exchange(const PACKAGE_Grid *self, double time) {
    return (int)floor((time - self->start_time) / self->exchange + 0.5);
}

static void PACKAGE_expect(PACKAGE_Grid *self, int is_in_order, double time) {
    if (!is_in_order && !*self->failure)
        snprintf(self->failure, PACKAGE_TEXT,
                 "at %.9g s the solver has missed an exchange, or gone back over one. Use one that "
                 "stops at every time event, such as dassl, and start from the model's own "
                 "initial equations.", time);
    PACKAGE_check(self, 0);
}

/* The tool adds up a sample's intervals, and so its rounding errors. Once an event has crossed the
   exchange's own time, a command given at that time would act a whole exchange early or late. */
static void PACKAGE_check_drift(PACKAGE_Grid *self, double time, int place) {
    double margin = self->exchange / 1000;
    double exchange = PACKAGE_nearest_exchange(self, time) * self->exchange;
    double drift = time - self->start_time - exchange - place * margin;
    if (!(fabs(drift) < margin / 2) && !*self->failure)
        snprintf(self->failure, PACKAGE_TEXT,
                 "at %.9g s rounding has moved the exchanges by %.2g s, and commands would soon "
                 "miss theirs. Start nearer to time 0, or make exchange longer, or a power of two "
                 "such as %.17g, which adds up exactly.",
                 time, drift, exp2(floor(log2(self->exchange) + 0.5)));
    PACKAGE_check(self, 0);
}

static void PACKAGE_advance(void *grid, double time, double *outputs) {
    PACKAGE_Grid *self = grid;
    int exchange = PACKAGE_nearest_exchange(self, time);
    PACKAGE_expect(self, self->held >= 0 && exchange == self->held + 1, time);
    PACKAGE_check_drift(self, time, PACKAGE_ADVANCE);
    if (exchange > self->reached) {
        double now = self->start_time + self->reached * self->exchange;
        double next = self->start_time + exchange * self->exchange;
        PACKAGE_check_range(self, next);
        PACKAGE_check(self, self->DoStep(self->fmu, now, next - now, 1));
        self->reached = exchange;
    }
    PACKAGE_read(self, outputs);
}

static void PACKAGE_settle(void *grid, double time) { PACKAGE_check_drift(grid, time, PACKAGE_SETTLE); }

/* A plant that starts at the grid's value, as a user would type it, draws no warning. */
static void PACKAGE_warn_of_first_step(PACKAGE_Grid *self, unsigned input, const char *name, double value) {
    double start = PACKAGE_get(self, input);
    if (fabs(value - start) > 1e-3 * (1 + fabs(start)))
        ModelicaFormatWarning("%s: %s begins at %.9g, and so acts as a step from the exported "
                              "start, %.9g. To start flat, make the two equal.",
                              self->name, name, value, start);
}

static void PACKAGE_hold(void *grid, double time, const double *inputs, const char **names) {
    PACKAGE_Grid *self = grid;
    PACKAGE_expect(self, self->reached >= 0 && PACKAGE_nearest_exchange(self, time) == self->reached, time);
    PACKAGE_check_drift(self, time, PACKAGE_HOLD);
    for (unsigned at = 0; at < self->inputs; at++) {
        if (self->held < 0) PACKAGE_warn_of_first_step(self, at, names[at], inputs[at]);
        PACKAGE_set(self, at, inputs[at]);
    }
    self->held = self->reached;
}

/* A Jacobian also comes here, with the time held still. */
static double PACKAGE_slope(const char *name, double of_reading, double of_time) {
    if (of_time != 0)
        ModelicaFormatError("The model needs der() of the grid's %s, which is a staircase: that "
                            "would always be 0. Export a rocof output, or filter the signal, as in "
                            "T * der(x) = %s - x, and use der(x).", name, name);
    return of_reading;
}

#endif
