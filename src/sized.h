/* How both libraries read and fill the public structs that begin with their size.
 *
 * A program may have been built against older or newer headers than the library. Each side reads
 * the members that the other lacks as zero, so zero must mean "as before" in any new member. A new
 * member must also start past the old sizeof, as old programs leave anything in tail padding. */
#ifndef SATOM_SIZED_H
#define SATOM_SIZED_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { MAX_STRUCT_BYTES = 4096 };

static inline size_t stated_size(const void *given) {
    return *(const size_t *)given;
}

/* Catches a size that was left zero, was never set, or is that of a pointer. */
static inline bool has_struct_size(const void *given) {
    const size_t size = stated_size(given);
    return size > sizeof size && size <= MAX_STRUCT_BYTES && size % sizeof size == 0;
}

/* Copies the caller's struct to one of this version. False if it sets a member of a later one. */
static inline bool read_sized(void *own, size_t own_size, const void *given) {
    const size_t size = stated_size(given);
    memset(own, 0, own_size);
    memcpy(own, given, size < own_size ? size : own_size);
    *(size_t *)own = own_size;
    for (size_t i = own_size; i < size; ++i)
        if (((const char *)given)[i] != 0)
            return false;
    return true;
}

/* Fills the caller's struct from one of this version, and keeps its size. */
static inline void write_sized(void *given, const void *own, size_t own_size) {
    const size_t size = stated_size(given);
    memset(given, 0, size);
    memcpy(given, own, size < own_size ? size : own_size);
    *(size_t *)given = size;
}

#endif
