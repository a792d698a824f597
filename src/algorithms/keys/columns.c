/* Brings the caller's columns to the device. */
#include "primitives/columns/columns.h"
#include "keys.h"

#include <inttypes.h>
#include <stdlib.h>

satom_status satom_read_keys(const satom_stream *stream, const char *name,
                             const satom_column *given, int count, column **read) {
    if (count < 1)
        return INVALID("`column_count` is %d, and must be at least 1", count);
    *read = calloc((size_t)count, sizeof **read);
    if (!*read)
        return FAIL(SATOM_OUT_OF_MEMORY, "there is no host memory for %d columns", count);
    for (int i = 0; i < count; ++i) {
        /* The caller's structs may be larger than ours. */
        const void *next = i ? (const char *)given + (size_t)i * given->size : (const void *)given;
        TRY(satom_read_column(stream, name, next, &(*read)[i]));
        if ((*read)[i].length != (*read)->length)
            return INVALID("column %d of `%s` has %" PRIu64 " rows, and column 0 has %" PRIu64, i,
                           name, (*read)[i].length, (*read)->length);
    }
    return SATOM_OK;
}

static uint64_t list_bytes(const column *c) {
    return c->type == SATOM_STRING_VIEWS ? c->buffer_count * sizeof *c->buffers : 0;
}

/* Copies the lists of buffers too, which the caller need not keep. */
static satom_status copy_columns(satom_stream *stream, scratch_stack *scratch, column *read,
                                 int count, key_columns *keys) {
    const uint64_t column_bytes = (uint64_t)(count - 1) * sizeof *read;
    uint64_t bytes = column_bytes;
    for (int i = 0; i < count; ++i)
        bytes += list_bytes(&read[i]);
    void *memory;
    TRY(satom_push_scratch(stream, scratch, bytes, &memory));
    bytes = column_bytes;
    for (column *c = read; c < read + count; bytes += list_bytes(c++)) {
        if (!list_bytes(c))
            continue;
        void *list = (char *)memory + bytes;
        TRY(satom_copy(stream, list, (const void *)c->buffers, list_bytes(c)));
        c->buffers = (const void *const *)list;
    }
    *keys = (key_columns){read[0], memory, count};
    return satom_copy(stream, memory, read + 1, column_bytes);
}

static satom_status check_strings(satom_stream *stream, scratch_stack *scratch,
                                  const column *strings) {
    void *memory;
    satom_u64 inverted;
    TRY(satom_push_scratch(stream, scratch, sizeof inverted, &memory));
    const string_check params = {*strings, memory};
    TRY(satom_fill(stream, memory, 0, sizeof inverted));
    TRY(RUN_STEP(stream, check_string, &params, strings->length, 1));
    TRY(fetch(stream, &inverted, memory, 1));
    satom_pop_scratch(stream, scratch, scratch->depth - 1);
    if (!inverted)
        return SATOM_OK;
    return INVALID("string %" PRIu64 " of `%s` has %s", (uint64_t)~inverted, strings->name,
                   strings->type == SATOM_STRING_VIEWS
                       ? "a view that points into none of the buffers"
                       : "offsets that fall, or lie outside the bytes");
}

satom_status satom_place_keys(satom_stream *stream, scratch_stack *scratch, column *read, int count,
                              key_columns *keys) {
    TRY(copy_columns(stream, scratch, read, count, keys));
    for (int i = 0; i < count; ++i)
        if (holds_strings(&read[i]))
            TRY(check_strings(stream, scratch, &read[i]));
    return SATOM_OK;
}
