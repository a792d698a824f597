#include "columns.h"

#include <inttypes.h>
#include <stdio.h>

static satom_status check_member(const satom_stream *stream, const char *name, const char *member,
                                 const void *array, uint64_t count, int element_bytes) {
    char whole_name[32];
    snprintf(whole_name, sizeof whole_name, "%s->%s", name, member);
    return satom_check_array(stream, whole_name, array, count, element_bytes);
}

static satom_status check_buffers(const satom_stream *stream, const char *name,
                                  const satom_column *c) {
    if (c->buffer_count && !c->buffers)
        return INVALID("`%s->buffers` is null", name);
    /* An empty buffer may be null. */
    for (uint64_t i = 0; i < c->buffer_count; ++i)
        TRY(check_member(stream, name, "buffers", c->buffers[i], c->buffers[i] != NULL, 1));
    return SATOM_OK;
}

static satom_status read_elements(const satom_stream *stream, const satom_column *c, column *read) {
    const char *name = read->name;
    const void *array = c->data;
    int bytes = SATOM_BYTES(c->type);
    switch (c->type) {
    case SATOM_BITS:
        read->bits = (bitmap){c->data, c->offset};
        return check_member(stream, name, "data", c->data, c->length, 1);
    case SATOM_STRINGS:
    case SATOM_LARGE_STRINGS:
        array = c->offsets;
        bytes = c->type == SATOM_STRINGS ? sizeof(int32_t) : sizeof(int64_t);
        TRY(check_member(stream, name, "offsets", array, c->length, bytes));
        TRY(check_member(stream, name, "data", c->data, c->length && c->data, 1));
        break;
    case SATOM_STRING_VIEWS:
        bytes = STRING_VIEW_BYTES;
        TRY(check_member(stream, name, "data", array, c->length, sizeof(int32_t)));
        TRY(check_buffers(stream, name, c));
        break;
    default:
        if (c->type != SATOM_BOOL)
            TRY(satom_check_number_type(name, c->type));
        TRY(satom_check_array(stream, name, array, c->length, bytes));
    }
    read->elements = c->length ? (const char *)array + c->offset * (uint64_t)bytes : NULL;
    return SATOM_OK;
}

satom_status satom_read_column(const satom_stream *stream, const char *name,
                               const satom_column *given, column *read) {
    if (!stream || !given)
        return INVALID("`%s` is null", stream ? name : "stream");
    if (!has_struct_size(given))
        return INVALID("`%s->size` is %zu: set it to sizeof(satom_column)", name, given->size);
    satom_column c;
    READ_SIZED(given, satom_column, &c);
    if (c.length > MAX_ELEMENTS || c.offset > MAX_ELEMENTS - c.length)
        return INVALID("`%s` ends past the limit of 2^44 elements", name);
    *read = (column){.name = name,
                     .type = c.type,
                     .length = c.length,
                     .validity = {c.length ? c.validity : NULL, c.offset},
                     .characters = c.data,
                     .buffers = c.buffers,
                     .buffer_count = c.buffer_count};
    if (c.validity)
        TRY(check_member(stream, name, "validity", c.validity, c.length, 1));
    return read_elements(stream, &c, read);
}

satom_status satom_read_numbers(const satom_stream *stream, const char *name,
                                const satom_column *given, satom_type type, column *read) {
    TRY(satom_read_column(stream, name, given, read));
    if (holds_strings(read))
        return INVALID("`%s` holds strings, and must hold numbers", name);
    if (type && number_type(read) != type)
        return INVALID("`%s` holds %s, and must hold %s", name, satom_type_word(number_type(read)),
                       satom_type_word(type));
    return SATOM_OK;
}

satom_status satom_check_length(const column *from, uint64_t length) {
    if (from->length == length)
        return SATOM_OK;
    return INVALID("`%s` has %" PRIu64 " elements, and must have %" PRIu64, from->name,
                   from->length, length);
}

static satom_status count_nulls(satom_stream *stream, bitmap bits, uint64_t length,
                                null_census *found) {
    *found = (null_census){0};
    const census_params params = {bits, length, found};
    if (!bits.bytes)
        return SATOM_OK;
    return on_gpu(stream) ? satom_census_gpu(stream, params) : satom_census_cpu(stream, params);
}

satom_status satom_refuse_nulls(satom_stream *stream, column *from, uint64_t base) {
    null_census nulls;
    TRY(count_nulls(stream, from->validity, from->length, &nulls));
    if (nulls.count)
        return INVALID("`%s` is null at position %" PRIu64 ": drop or fill such rows first",
                       from->name, base + (uint64_t)~nulls.first_inverted);
    from->validity.bytes = NULL;
    return SATOM_OK;
}

satom_status satom_compact(satom_stream *stream, bitmap kept, const column *first,
                           const column *second, plain_rows *rows) {
    const column *columns[MAX_COLUMNS] = {first, second};
    null_census dropped;
    *rows = (plain_rows){0};
    TRY(count_nulls(stream, kept, first->length, &dropped));
    rows->count = first->length - dropped.count;

    compaction work = {.kept = dropped.count ? kept : (bitmap){0}};
    uint64_t starts[MAX_COLUMNS] = {0}, bytes = sizeof *work.placed;
    for (int i = 0; i < MAX_COLUMNS && columns[i]; ++i) {
        work.from[i] = *columns[i];
        rows->arrays[i] = columns[i]->elements;
        if (rows->count && (dropped.count || holds_booleans(columns[i]))) {
            starts[i] = DIVIDE_UP(bytes, CACHE_LINE) * CACHE_LINE;
            bytes = starts[i] + rows->count * bytes_of(number_type(columns[i]));
        }
    }
    if (!starts[0] && !starts[1])
        return SATOM_OK;

    TRY(satom_scratch_alloc(stream, bytes, &rows->scratch));
    work.placed = rows->scratch;
    for (int i = 0; i < MAX_COLUMNS; ++i)
        if (starts[i])
            rows->arrays[i] = work.to[i] = (char *)rows->scratch + starts[i];
    return on_gpu(stream) ? satom_compact_gpu(stream, &work) : satom_compact_cpu(stream, &work);
}

satom_status satom_free_rows(satom_stream *stream, const plain_rows *rows, satom_status status) {
    /* The call may have been refused for want of a stream. */
    if (rows->scratch)
        satom_stream_free(stream, rows->scratch);
    return status;
}
