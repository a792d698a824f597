#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void satom_append(text *to, const char *format, ...) {
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    const int added = vsnprintf(NULL, 0, format, measured);
    const size_t room = (size_t)added + 1;
    char *longer = to->failed || added < 0 ? NULL : realloc(to->bytes, to->length + room);
    if (longer) {
        vsnprintf(longer + to->length, room, format, written);
        *to = (text){longer, to->length + (size_t)added, false};
    } else {
        free(to->bytes);
        *to = (text){.failed = true};
    }
    va_end(written);
    va_end(measured);
}

bool satom_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}
