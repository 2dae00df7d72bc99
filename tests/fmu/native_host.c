/* A small FMI host, for Linux and Windows. Usage: host JOB LIBRARY GUID URI NUMBER...

   run STEPS SIZE FIRST_OUTPUT OUTPUTS VALUES [STEP IS_BOOLEAN REFERENCE VALUE]...
                            prints the bits of each output after each step
   move STEP ...            the same, but at STEP it goes on from a saved state in a new instance
   threads ...              runs that alone, and then on two threads beside each other
   churn COUNT ...          takes COUNT instances through that, and through refused calls

   It is for FMI 3.0 if compiled with -DFMI=3. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
__declspec(dllimport) void *LoadLibraryA(const char *);
__declspec(dllimport) void *GetProcAddress(void *, const char *);
__declspec(dllimport) int printf(const char *, ...);
__declspec(dllimport) int _vsnprintf(char *, size_t, const char *, va_list);
#define vsnprintf _vsnprintf
#define dlopen(path, flags) LoadLibraryA(path)
#define dlsym GetProcAddress
#else
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#endif

#define CHECK(condition) \
    if (!(condition)) { printf("failed at line %d\n", __LINE__); exit(1); }

static void *library;
static const char *guid, *uri;
static int quiet, moves_at = -1;

typedef struct {
    int count;
    char **words;
    double scale; /* of each Real command */
    double *rows;
} Plan;

#if FMI == 3
#include "native_host_3.h"
#else
#include "native_host_2.h"
#endif

static void *started(void) {
    void *fmu = instantiate(uri);
    CHECK(fmu && initialise(fmu));
    return fmu;
}

static size_t values_in(const Plan *plan) { return atoi(plan->words[0]) * atoi(plan->words[4]); }

static void *moved(void *old) {
    void *fmu = started(), *state = NULL, *copy = NULL;
    size_t size;
    CHECK(!GET_STATE(old, &state) && !STATE_SIZE(old, state, &size));
    void *bytes = malloc(size);
    CHECK(!SERIALISE(old, state, bytes, size) && !FREE_STATE(old, &state));
    CALL(FreeInstance)(old);
    CHECK(!DESERIALISE(fmu, bytes, size, &copy) && !SET_STATE(fmu, copy) && !FREE_STATE(fmu, &copy));
    free(bytes);
    return fmu;
}

/* Returns the instance that it ends with. */
static void *follow(void *fmu, Plan *plan) {
    char **words = plan->words;
    int steps = atoi(words[0]), outputs = atoi(words[3]), width = atoi(words[4]);
    double size = atof(words[1]);
    unsigned *references = calloc(outputs, sizeof *references);
    for (int at = 0; at < outputs; at++) references[at] = atoi(words[2]) + at;
    plan->rows = calloc(values_in(plan), sizeof(double));
    for (int step = 0; step < steps; step++) {
        if (step == moves_at) fmu = moved(fmu);
        for (char **command = words + 5; command < words + plan->count; command += 4) {
            if (atoi(command[0]) != step) continue;
            CHECK(atoi(command[1]) ? set_flag(fmu, atoi(command[2]), atoi(command[3]))
                                   : set_real(fmu, atoi(command[2]), plan->scale * atof(command[3])));
        }
        CHECK(advance(fmu, step * size, size));
        CHECK(get_reals(fmu, references, outputs, plan->rows + step * width, width));
    }
    free(references);
    return fmu;
}

static void *run(void *plan) {
    void *fmu = follow(started(), plan);
    CHECK(!CALL(Terminate)(fmu));
    CALL(FreeInstance)(fmu);
    return NULL;
}

static void churn(Plan plan) {
    void *fmu = started(), *state = NULL, *copy = NULL;
    unsigned wrong = -1;
    double value = 0;
    size_t size;
    CHECK(!GET_STATE(fmu, &state));
    follow(fmu, &plan);
    CHECK(!GET_STATE(fmu, &state) && !STATE_SIZE(fmu, state, &size));
    void *bytes = malloc(size);
    CHECK(SERIALISE(fmu, state, bytes, size - 1) && !SERIALISE(fmu, state, bytes, size));
    CHECK(DESERIALISE(fmu, bytes, size / 2, &copy) && !DESERIALISE(fmu, bytes, size, &copy));
    CHECK(!CALL(Reset)(fmu) && !advance(fmu, 0, 1));
    CHECK(!SET_STATE(fmu, copy));
    CHECK(!get_reals(fmu, &wrong, 1, &value, 1) && !set_real(fmu, wrong, value));
    CHECK(!FREE_STATE(fmu, &state) && !FREE_STATE(fmu, &copy));
    CHECK(!instantiate("file:///no%20such%2") && !instantiate("file://") && !instantiate(NULL));
    CALL(FreeInstance)(fmu);
    free(bytes);
    free(plan.rows);
}

#ifndef _WIN32
static void on_two_threads(Plan plan) {
    Plan alone[2] = {plan, plan}, together[2] = {plan, plan};
    pthread_t threads[2];
    alone[1].scale = together[1].scale = -0.5;
    for (int at = 0; at < 2; at++) run(&alone[at]);
    for (int at = 0; at < 2; at++) CHECK(!pthread_create(&threads[at], NULL, run, &together[at]));
    for (int at = 0; at < 2; at++) pthread_join(threads[at], NULL);
    size_t size = values_in(&plan) * sizeof(double);
    CHECK(memcmp(alone[0].rows, alone[1].rows, size));
    for (int at = 0; at < 2; at++) CHECK(!memcmp(alone[at].rows, together[at].rows, size));
}
#endif

int main(int count, char **words) {
    CHECK(count > 6 && (library = dlopen(words[2], RTLD_NOW)));
    guid = words[3], uri = words[4];
    Plan plan = {count - 5, words + 5, 1.0, NULL};
    if (!strcmp(words[1], "move")) moves_at = atoi(words[5]), plan.count--, plan.words++;
    if (!strcmp(words[1], "run") || moves_at >= 0) {
        run(&plan);
        for (size_t at = 0; at < values_in(&plan); at++) {
            unsigned long long bits;
            memcpy(&bits, &plan.rows[at], sizeof bits);
            printf("%08x%08x\n", (unsigned)(bits >> 32), (unsigned)bits);
        }
    } else if (!strcmp(words[1], "churn")) {
        quiet = 1, plan.count--, plan.words++;
        for (int left = atoi(words[5]); left; left--) churn(plan);
    }
#ifndef _WIN32
    else if (!strcmp(words[1], "threads")) on_two_threads(plan);
#endif
    else CHECK(!"a known job");
    exit(0);
}

#ifdef _WIN32
/* In place of a C runtime's start-up code, which Zig takes minutes to build. */
__declspec(dllimport) int __getmainargs(int *, char ***, char ***, int, int *);
int _fltused;
void __main(void) {}

void start(void) {
    int count, mode = 0;
    char **words, **environment;
    __getmainargs(&count, &words, &environment, 0, &mode);
    main(count, words);
}
#endif
