/* Strings in any of Arrow's layouts, for both devices. Their offsets and views are the caller's,
 * so each is checked as it is read. */
#ifndef SATOM_COLUMNS_STRING_ARRAY_H
#define SATOM_COLUMNS_STRING_ARRAY_H

#include "runtime/fault.h"
#include "strings.h"

/* This stands for the type of the offsets where there are views. */
enum { NO_OFFSETS };

typedef struct string_array {
    int offset_type;
    const void *elements; /* the offsets or the views */
    const uint8_t *bytes;
    uint64_t byte_count;
    const void *const *buffers; /* of views, listed in the device's memory */
    uint64_t buffer_count;
} string_array;

SATOM_INLINE uint64_t offset_at(const string_array *strings, uint64_t i) {
    return read_index(strings->offset_type, strings->elements, i);
}

/* Gives whether string i is a sound one. */
SATOM_INLINE int find_string(const string_array *strings, uint64_t i, byte_string *found) {
    if (strings->offset_type != NO_OFFSETS) {
        const uint64_t begin = offset_at(strings, i), end = offset_at(strings, i + 1);
        if (begin > end || end > strings->byte_count)
            return 0;
        found->bytes = begin ? strings->bytes + begin : strings->bytes;
        found->length = end - begin;
        return 1;
    }
    const string_view *view = (const string_view *)strings->elements + i;
    found->bytes = (const uint8_t *)view + sizeof view->length;
    found->length = (uint32_t)view->length;
    if (is_inline(view))
        return 1;
    if ((view->length | view->offset) < 0 || (uint32_t)view->buffer >= strings->buffer_count ||
        !strings->buffers[view->buffer])
        return 0;
    found->bytes = (const uint8_t *)strings->buffers[view->buffer] + view->offset;
    return 1;
}

SATOM_INLINE fault bad_string(const string_array *strings, uint64_t i) {
    fault found = {FAULT_VIEW, i, 0, 0, strings->buffer_count};
    if (strings->offset_type != NO_OFFSETS) {
        found.kind = FAULT_OFFSETS;
        found.value = offset_at(strings, i);
        found.next_value = offset_at(strings, i + 1);
        found.limit = strings->byte_count;
    }
    return found;
}

#endif
