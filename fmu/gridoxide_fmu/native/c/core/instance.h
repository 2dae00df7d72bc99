/* One instance of the FMU, and what the files of the core offer each other and a front.

   A front turns the calls of one version of FMI into these. A function that returns false has
   logged why. If it refuses a call, it has changed nothing. */
#ifndef INSTANCE_H
#define INSTANCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "study.h" /* written at export: the engine's structs, the call order and the resource's map */

/* A slot holds one number. They run through the inputs, the outputs, the parameters and the time. */
enum { FIRST_OUTPUT = INPUTS, FIRST_PARAMETER = INPUTS + OUTPUTS };
enum { TIME_SLOT = FIRST_PARAMETER + PARAMETERS };
/* The parameters are the step, each event's time and switch, and then those of models. */
enum { STEP_PARAMETER, FIRST_EVENT_PARAMETER };
enum { FIRST_MODEL_PARAMETER = FIRST_EVENT_PARAMETER + 2 * EVENTS };

typedef enum { UNSEEN, SEEN, OUTDATED } Sight;

/* All that changes, besides the engine's saved memory. It has no pointer and no padding. */
typedef struct {
    int64_t mode;
    int64_t needs_start; /* the engine does not yet reflect what is set here */
    int64_t is_answered; /* the host has set a port's power while running */
    int64_t shows_changes;   /* the outputs last read showed other inputs' new values */
    int64_t answers_changes; /* a port's power has been set after a read that did */
    int64_t was_read;        /* at this instant */
    int64_t is_retuned;      /* a parameter has been set, and has not yet acted */
    int64_t steps_from_start; /* every model's parameter that the host has changed does */
    int64_t sight;           /* what the host has seen of this instant: a `Sight` */
    int64_t has_had_event;   /* at this instant */
    int64_t event_rounds;    /* in a row, that asked for another */
    double start_time, stop_time, time;
    double inputs[INPUTS + 1];  /* as the host has set them */
    double applied[INPUTS + 1]; /* as the engine has them; NaN for a port that has been set since */
    double first_read[INPUTS + 1];    /* the inputs that this instant's first read showed */
    int64_t has_acted[INPUTS + 1];    /* since the last step that reached its end */
    double seen_vm[INPUTS + 1];       /* at a port's bus, when the sight became outdated */
    double answered_vm[INPUTS + 1];   /* that, for a power set since; or else negative */
    double parameters[PARAMETERS];    /* as the host has set them */
    double tuned[PARAMETERS];         /* as the engine has been given them */
} Progress;

typedef enum { WARNING, ERROR, SEVERITIES } Severity;

typedef struct {
    Engine engine;
    Progress progress;
    const Code *code;
    unsigned char *resource; /* the file; its unsaved memory is used in place */
    unsigned char *saved;    /* the engine's saved memory */
    unsigned char *spare;    /* a copy of that, while inputs are only tried */
    bool has_outputs;        /* the engine's readings are up to date */
    bool uses_event_mode, may_return_early;
    bool has_warned;         /* since the front last cleared this */
    bool has_told_ending;    /* the loss of synchronism or the blackout, at `ending_time` */
    double ending_time;
    bool warned[WARNED_FLAGS + 1];
    struct Host {
        void (*logger)(void); /* of the front's own type */
        void *environment;
        const char *name;
        bool is_logged[SEVERITIES], is_silenced[SEVERITIES];
    } host;
} Instance;

#define SECTION(self, type, name) ((type *)((self)->resource + name##_AT))
#define TEXT_OF(self, name, index) \
    (SECTION(self, const char, name) + SECTION(self, const uint32_t, name)[index])

/* Each front defines these two. */

typedef struct {
    const char *set_up, *exit_initialisation, *step, *reset, *state_size, *token, *location;
} Terms;
extern const Terms TERMS;
/* `text` is in a buffer with room for it twice. */
void deliver(const struct Host *host, Severity severity, char *text);

/* messages.c */
#define OWN_SOLVER "this FMU has its own solver. Instantiate it for co-simulation."
#define NOT_OFFERED "this FMU does not offer %s. Turn that off in the host."
extern const char *const CATEGORIES[SEVERITIES];
void warn(Instance *self, const char *format, ...);
bool refuse(const struct Host *host, const char *format, ...);
#define REFUSE(self, ...) refuse(&(self)->host, __VA_ARGS__)
void double_each(char *text, const char *letters);
void report_notices(Instance *self);
bool report_failure(Instance *self, int64_t status);

/* lifecycle.c. `call` is the front's name for the call. */
bool may(const Instance *self, Call kind);
bool is_allowed(Instance *self, const char *call, Call kind);
const char *mode_name(const Instance *self);
Instance *instantiate(struct Host host, const char *token, FILE *resource, const char *location);
void reset(Instance *self);
bool set_up(Instance *self, const char *call, double start, double stop);
bool enter_initialisation(Instance *self, const char *call);
bool exit_initialisation(Instance *self, const char *call);
bool terminate(Instance *self, const char *call);

/* stepping.c */
typedef struct {
    bool is_early, has_event;
} Landing;
bool step(Instance *self, const char *call, double time, double size, Landing *landing);
bool enter_event(Instance *self, const char *call);
bool update_event(Instance *self, const char *call, bool *needs_another, double *next_time);
bool leave_event(Instance *self, const char *call);

/* variables.c. The first three are numbered as in references.py. */
typedef enum { REAL, BOOLEAN, STRING, OTHER } Type;
typedef struct {
    Type type;
    const char *type_name;
    size_t value_size;
    const uint32_t *references;
    size_t reference_count;
    void *values;
    size_t value_count;
} Access;
bool get(Instance *self, Access access);
bool set(Instance *self, const char *call, Access access);

/* state.c */
bool save_state(Instance *self, void **state);
bool restore_state(Instance *self, const void *state);
bool free_state(Instance *self, void **state);
bool size_of_state(Instance *self, const void *state, size_t *size);
bool serialise_state(Instance *self, const void *state, void *bytes, size_t size);
bool deserialise_state(Instance *self, const void *bytes, size_t size, void **state);

/* resource.c */
FILE *open_resource(const char *folder);
bool read_resource(Instance *self, FILE *file, const char *location);
uint32_t checksum(const void *bytes, size_t size);

/* processor.c */
const Code *code_for_processor(void);

/* inputs.c */
bool take_answer(Instance *self, size_t slot);
void note_read(Instance *self);
bool any_is_due(const Instance *self, bool all_ports);
bool any_switch_is_due(const Instance *self);
int64_t apply_inputs(Instance *self, double until, bool all_ports);
int64_t commit_inputs(Instance *self, double until, bool all_ports);

/* sight.c */
void outdate_sight(Instance *self);
void close_instant(Instance *self);

/* parameters.c */
bool waits_for_start(const Instance *self, int parameter);
void follow_engine(Instance *self, size_t parameter);
bool is_tunable(const Instance *self, size_t parameter);
bool shape_start(Instance *self);
bool step_from_start(Instance *self);
void apply_tuning(Instance *self);
void commit_tuning(Instance *self);

/* grid.c */
void connect_engine(Instance *self);
void restore_engine(Instance *self, const unsigned char *saved);
bool is_under_way(const Instance *self);
bool has_failed(int64_t status);
int64_t solve_changes(Instance *self);
bool read_run(Instance *self, size_t first, size_t count, double *values);
bool refresh_outputs(Instance *self);

#endif
