/* Strings of any length. */
#ifndef SATOM_JIT_TEXT_H
#define SATOM_JIT_TEXT_H

#include "runtime/status.h"

#include <stdbool.h>

#define NO_MEMORY() FAIL(SATOM_OUT_OF_MEMORY, "there is no memory to define a kernel")

/* These give a string that the caller frees, or null if memory has run out. */
__attribute__((format(printf, 1, 2))) char *satom_format(const char *format, ...);

/* Frees both parts. Either may be null, and then so is the result. */
char *satom_join(char *head, char *tail);

#define APPEND(text, ...) ((text) = satom_join(text, satom_format(__VA_ARGS__)))

bool satom_starts_with(const char *string, const char *prefix);

#endif
