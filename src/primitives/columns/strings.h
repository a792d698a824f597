/* Reads a column's strings, on both devices. The list of a view's buffers must be in reach. */
#ifndef SATOM_COLUMNS_STRINGS_H
#define SATOM_COLUMNS_STRINGS_H

#include "work.h"

/* Arrow's. A string of up to 12 bytes stands in place of the last three members. */
typedef struct string_view {
    int32_t length;
    uint8_t prefix[4];
    int32_t buffer, offset;
} string_view;

typedef struct byte_string {
    const uint8_t *bytes;
    uint64_t length;
} byte_string;

SATOM_INLINE int is_inline(const string_view *view) {
    return (uint32_t)view->length <= sizeof *view - sizeof view->length;
}

/* A negative offset comes out above any other. */
SATOM_INLINE uint64_t string_offset(const column *c, uint64_t i) {
    return read_index(c->type == SATOM_STRINGS ? SATOM_I32 : SATOM_I64, c->elements, i);
}

/* As far as the column shows: the last offset ends the bytes, and a buffer has no length. */
SATOM_INLINE int is_sound_string(const column *c, uint64_t row) {
    if (c->type == SATOM_STRING_VIEWS) {
        const string_view *view = (const string_view *)c->elements + row;
        return is_inline(view) ||
               ((view->length | view->offset) >= 0 && (uint32_t)view->buffer < c->buffer_count &&
                c->buffers[view->buffer]);
    }
    const uint64_t begin = string_offset(c, row), end = string_offset(c, row + 1);
    const uint64_t last = c->characters ? string_offset(c, c->length) : 0;
    return begin <= end && end <= last && last <= INT64_MAX;
}

/* It must be sound. */
SATOM_INLINE byte_string string_at(const column *c, uint64_t row) {
    byte_string found;
    if (c->type == SATOM_STRING_VIEWS) {
        const string_view *view = (const string_view *)c->elements + row;
        found.bytes = is_inline(view) ? (const uint8_t *)view + sizeof view->length
                                      : (const uint8_t *)c->buffers[view->buffer] + view->offset;
        found.length = (uint32_t)view->length;
    } else {
        const uint64_t begin = string_offset(c, row);
        found.bytes = begin ? c->characters + begin : c->characters;
        found.length = string_offset(c, row + 1) - begin;
    }
    return found;
}

#endif
