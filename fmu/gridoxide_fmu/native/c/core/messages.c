/* Words what the core and the engine report, and hands it to the front. */
#include <stdarg.h>
#include <string.h>

#include "instance.h"

#ifdef _WIN32
/* The system's C runtime has only this form, with flags that ask for the standard's behaviour. */
#define vsnprintf(text, size, format, values) __stdio_common_vsprintf(2, text, size, format, NULL, values)
#endif

enum { LONGEST_MESSAGE = 2048 };

const char *const CATEGORIES[SEVERITIES] = {"logStatusWarning", "logStatusError"};

typedef struct {
    int32_t first_subject, is_timed, first_flag;
} Message;

/* For a letter that a host would take for a command. */
void double_each(char *text, const char *letters) {
    for (char *end = text + strlen(text); text < end; text++)
        for (const char *letter = letters; *letter; letter++)
            if (*text == *letter) {
                memmove(text + 1, text, end++ - text + 1);
                text++;
                break;
            }
}

/* The formats are gridoxide's own. A name from the user's files is only ever an argument. */
static void say(const struct Host *host, Severity severity, const char *format, va_list values) {
    char text[2 * LONGEST_MESSAGE];
    vsnprintf(text, LONGEST_MESSAGE, format, values);
    deliver(host, severity, text);
}

void warn(Instance *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(&self->host, WARNING, format, values);
    va_end(values);
    self->has_warned = true;
}

bool refuse(const struct Host *host, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(host, ERROR, format, values);
    va_end(values);
    return false;
}

/* A saved state may bring the ending that the host has been told of, or another. */
static void report_ending(Instance *self) {
    static const char *const formats[] = ENDING_FORMATS;
    double time = *self->engine.watch_time.at;
    if (self->has_told_ending && time == self->ending_time) return;
    self->has_told_ending = true;
    self->ending_time = time;
    warn(self, formats[*self->engine.watch_ending.at], time);
}

void report_notices(Instance *self) {
    const Engine *engine = &self->engine;
    for (int64_t notice = 0; notice < *engine->journal_notice_count.at; notice++) {
        int32_t kind = engine->journal_notice_kind.at[notice];
        int32_t index = engine->journal_notice_index.at[notice];
        const char *format = TEXT_OF(self, FORMATS, kind);
        if (!*format) continue;
        Message message = SECTION(self, const Message, MESSAGES)[kind];
        const char *name = TEXT_OF(self, SUBJECTS, message.first_subject + index);
        if (!*name) continue; /* a relay that acts, and has no warning */
        double detail = engine->journal_notice_detail.at[notice];
        if (message.is_timed) {
            warn(self, format, engine->journal_notice_time.at[notice], name, detail);
        } else if (!self->warned[message.first_flag + index]) {
            self->warned[message.first_flag + index] = true;
            warn(self, format, name, detail);
        }
    }
    *engine->journal_notice_count.at = 0;
    if (*engine->watch_ending.at != WATCH_RUNNING) report_ending(self);
}

bool report_failure(Instance *self, int64_t status) {
    const Engine *engine = &self->engine;
    Message message = SECTION(self, const Message, MESSAGES)[FIRST_FAILURE + status];
    int64_t worst = *engine->newton_worst.at;
    bool is_known = worst >= 0 && worst < engine->devices_x.size;
    return REFUSE(self, TEXT_OF(self, FORMATS, FIRST_FAILURE + status), *engine->clock_time.at,
                  is_known ? TEXT_OF(self, SUBJECTS, message.first_subject + worst) : "unknown",
                  *engine->ranges_reached.at);
}
