/* Strings of any length. */
#ifndef SATOM_JIT_TEXT_H
#define SATOM_JIT_TEXT_H

#include "runtime/status.h"

#include <stdbool.h>

#define NO_MEMORY() FAIL(SATOM_OUT_OF_MEMORY, "there is no memory to define a kernel")

/* Starts as {0}. The caller frees `bytes`, which stays null once memory has run out. */
typedef struct text {
    char *bytes;
    size_t length;
    bool failed;
} text;

__attribute__((format(printf, 2, 3))) void satom_append(text *to, const char *format, ...);

bool satom_starts_with(const char *string, const char *prefix);

#endif
