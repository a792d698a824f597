/* What the public functions do with their caller's buffers, errors and structs. */
#ifndef SATOM_LOWER_CALLER_H
#define SATOM_LOWER_CALLER_H

#include "../../sized.h"
#include "text.h"

#include <satom/lower.h>

/* A public function that writes text starts with the first and, if all went well, ends with the
 * second. */
satom_lower_status open_output(text *out, char *buffer, size_t capacity, size_t *length,
                               satom_lower_error *error);
satom_lower_status close_output(text *out, size_t *length, satom_lower_error *error);

/* An empty message, which stays terminated as it grows. */
text open_message(satom_lower_error *error);
void clear_message(satom_lower_error *error);
satom_lower_status invalid(satom_lower_error *error, const char *template, ...);

/* Checks the pointer to a public struct, and its first member. */
satom_lower_status check_struct(const void *given, const char *name, satom_lower_error *error);

/* The same, and then copies the struct to `own`, which has every member of this version. */
satom_lower_status read_struct(void *own, size_t own_size, const void *given, const char *name,
                               satom_lower_error *error);

#endif
