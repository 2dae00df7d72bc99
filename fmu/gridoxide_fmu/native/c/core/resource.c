/* Finds and reads the resource file. Nothing in it is used unless its checksum is the one that
   this binary was linked with. */
#include <stdlib.h>
#include <string.h>

#include "instance.h"

#ifdef _WIN32
__declspec(dllimport) int MultiByteToWideChar(unsigned, unsigned long, const char *, int,
                                              wchar_t *, int);
enum { UTF_8 = 65001, STRICT_DECODING = 8 };

static FILE *open_path(const char *path) {
    if (path[0] == '/' && path[1] && path[2] == ':') path++; /* as in /C:/folder */
    int length = (int)strlen(path) + 1;
    wchar_t *wide = calloc(length, sizeof *wide);
    bool is_utf8 = wide && MultiByteToWideChar(UTF_8, STRICT_DECODING, path, -1, wide, length);
    FILE *file = is_utf8 ? _wfopen(wide, L"rb") : fopen(path, "rb");
    free(wide);
    return file;
}
#else
static FILE *open_path(const char *path) { return fopen(path, "rb"); }
#endif

/* zlib's CRC-32, eight bytes at a time. */
uint32_t checksum(const void *bytes, size_t size) {
    uint32_t table[8][256], crc = ~0u;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t entry = byte;
        for (int bit = 0; bit < 8; bit++) entry = (entry >> 1) ^ (entry & 1 ? 0xEDB88320u : 0);
        table[0][byte] = entry;
    }
    for (int later = 1; later < 8; later++)
        for (int byte = 0; byte < 256; byte++)
            table[later][byte] = (table[later - 1][byte] >> 8) ^ table[0][table[later - 1][byte] & 255];
    const unsigned char *at = bytes;
    for (; size >= 8; size -= 8, at += 8)
        crc = table[7][(at[0] ^ crc) & 255] ^ table[6][(at[1] ^ crc >> 8) & 255] ^
              table[5][(at[2] ^ crc >> 16) & 255] ^ table[4][at[3] ^ crc >> 24] ^
              table[3][at[4]] ^ table[2][at[5]] ^ table[1][at[6]] ^ table[0][at[7]];
    for (; size; size--, at++) crc = (crc >> 8) ^ table[0][(crc ^ *at) & 255];
    return ~crc;
}

FILE *open_resource(const char *folder) {
    size_t length = strlen(folder);
    char *path = malloc(length + sizeof "/" RESOURCE_NAME);
    if (!path) return NULL;
    memcpy(path, folder, length);
    /* A long path on Windows may not have a doubled separator. */
    if (length && (folder[length - 1] == '/' || folder[length - 1] == '\\')) {
        memcpy(path + length, RESOURCE_NAME, sizeof RESOURCE_NAME);
    } else {
        memcpy(path + length, "/" RESOURCE_NAME, sizeof "/" RESOURCE_NAME);
    }
    FILE *file = open_path(path);
    free(path);
    return file;
}

bool read_resource(Instance *self, FILE *file, const char *location) {
    if (!file)
        return REFUSE(self, "cannot open " RESOURCE_NAME " in %s. Unpack the whole FMU, and give "
                            "the %s of its resources folder.", location, TERMS.location);
    bool is_whole = fread(self->resource, 1, RESOURCE_SIZE, file) == RESOURCE_SIZE && fgetc(file) == EOF;
    if (!is_whole || checksum(self->resource, RESOURCE_SIZE) != RESOURCE_CHECKSUM)
        return REFUSE(self, RESOURCE_NAME " in %s is damaged, or is from another FMU. Unpack the "
                            "FMU again, or export it again.", location);
    return true;
}
