/* Finds the resource file from the file URI of its folder. */
#include <stdlib.h>
#include <string.h>

#include "front.h"

static int hex_digit(char letter) {
    if (letter >= '0' && letter <= '9') return letter - '0';
    letter |= 'a' - 'A';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static void decode_percents(char *text) {
    const char *from = text;
    while (*from) {
        bool is_code = *from == '%' && hex_digit(from[1]) >= 0 && hex_digit(from[2]) >= 0;
        *text++ = is_code ? (char)(16 * hex_digit(from[1]) + hex_digit(from[2])) : *from;
        from += is_code ? 3 : 1;
    }
    *text = 0;
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

FILE *open_resource_at(const char *uri) {
    const char *folder = after(after(uri, "file:"), "//localhost");
    /* Two slashes before anything but a path or a drive name a share on another computer. */
    if (!strncmp(folder, "//", 2) && folder[2] && (folder[2] == '/' || folder[3] == ':')) folder += 2;
    /* Some hosts do not encode their paths. */
    FILE *file = open_resource(folder);
    char *decoded = file ? NULL : malloc(strlen(folder) + 1);
    if (!decoded) return file;
    decode_percents(memcpy(decoded, folder, strlen(folder) + 1));
    file = open_resource(decoded);
    free(decoded);
    return file;
}
