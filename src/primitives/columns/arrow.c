/* Fills a column from Arrow's C data and C device interfaces. */
#include "runtime/cuda/capture.h"

#include <satom/column.h>
#include <satom/detail/arrow.h>

#include <inttypes.h>
#include <stdlib.h>

/* clang-format off */
/* A format's beginning. What follows it is a unit or a time zone. */
static const struct {
    const char *prefix;
    int type;
} formats[] = {
    {"b", SATOM_BITS},
    {"c", SATOM_I8},    {"s", SATOM_I16},   {"i", SATOM_I32},   {"l", SATOM_I64},
    {"C", SATOM_U8},    {"S", SATOM_U16},   {"I", SATOM_U32},   {"L", SATOM_U64},
    {"e", SATOM_F16},   {"f", SATOM_F32},   {"g", SATOM_F64},
    {"tdD", SATOM_I32}, {"tts", SATOM_I32}, {"ttm", SATOM_I32}, {"tiM", SATOM_I32},
    {"tdm", SATOM_I64}, {"ttu", SATOM_I64}, {"ttn", SATOM_I64},
    {"ts", SATOM_I64},  {"tD", SATOM_I64},
    {"u", SATOM_STRINGS},       {"z", SATOM_STRINGS},
    {"U", SATOM_LARGE_STRINGS}, {"Z", SATOM_LARGE_STRINGS},
    {"vu", SATOM_STRING_VIEWS}, {"vz", SATOM_STRING_VIEWS}};
/* clang-format on */

/* "d:precision,scale,bits", where the bits are 128 unless they are given. */
static int decimal_type(const char *format) {
    const char *last = strrchr(format, ',');
    const long bits = last != strchr(format, ',') ? strtol(last + 1, NULL, 10) : 128;
    return bits == 32 ? SATOM_I32 : bits == 64 ? SATOM_I64 : 0;
}

/* 0 if a column cannot hold it. */
static int type_of(const char *format) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; ++i)
        if (strncmp(format, formats[i].prefix, strlen(formats[i].prefix)) == 0)
            return formats[i].type;
    return format[0] == 'd' ? decimal_type(format) : 0;
}

static satom_status check_encoding(const struct ArrowSchema *schema) {
    if (schema->dictionary || strcmp(schema->format, "+r") == 0)
        return INVALID("the Arrow array is %s encoded: decode it first",
                       schema->dictionary ? "dictionary" : "run-end");
    if (strcmp(schema->format, "+s") == 0)
        return INVALID("the Arrow array is a table or a struct: pass one of its children");
    if (!type_of(schema->format))
        return INVALID("the Arrow array has the format \"%.32s\", and must hold booleans, strings, "
                       "or numbers, times or decimals of up to 64 bits",
                       schema->format);
    return SATOM_OK;
}

satom_status satom_column_from_arrow(const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, satom_column *column) {
    REQUIRE(schema);
    REQUIRE(array);
    REQUIRE_SIZED(column, satom_column);
    if (!schema->release || !array->release)
        return INVALID("`%s` has been released", schema->release ? "array" : "schema");
    TRY(check_encoding(schema));

    const int type = type_of(schema->format);
    const bool has_offsets = type == SATOM_STRINGS || type == SATOM_LARGE_STRINGS;
    /* Views are followed by the buffers that they point into, and by those buffers' sizes. */
    const bool has_views = type == SATOM_STRING_VIEWS;
    if (has_views ? array->n_buffers < 3 : array->n_buffers != 2 + has_offsets)
        return INVALID("`array` has %" PRId64 " buffers, which does not fit the format \"%.32s\"",
                       array->n_buffers, schema->format);
    const satom_column own = {.type = type,
                              .length = (uint64_t)array->length,
                              .offset = (uint64_t)array->offset,
                              .validity = array->null_count ? array->buffers[0] : NULL,
                              .data = array->buffers[1 + has_offsets],
                              .offsets = has_offsets ? array->buffers[1] : NULL,
                              .buffers = has_views ? array->buffers + 2 : NULL,
                              .buffer_count = has_views ? (uint64_t)array->n_buffers - 3 : 0};
    write_sized(column, &own, sizeof own);
    return SATOM_OK;
}

static satom_status check_reach(const satom_stream *stream, const struct ArrowDeviceArray *array) {
    const int kind = array->device_type;
    if (kind == ARROW_DEVICE_CUDA && array->device_id != stream->device->info.cuda_ordinal)
        return INVALID("`array` is on cuda:%" PRId64 ", but the stream is on %s", array->device_id,
                       stream->device->info.name);
    if (kind != ARROW_DEVICE_CPU && kind != ARROW_DEVICE_CUDA && kind != ARROW_DEVICE_CUDA_HOST &&
        kind != ARROW_DEVICE_CUDA_MANAGED)
        return INVALID("`array` has the device type %d, and must be on the CPU or CUDA", kind);
    return SATOM_OK;
}

static satom_status follow_event(satom_stream *stream, void *event) {
    if (!on_gpu(stream)) {
        TRY(satom_driver_load());
        return CUDA(cuEventSynchronize, event);
    }
    /* A capture that waits for work outside it becomes invalid. */
    TRY(satom_refuse_capture(stream, "waiting for an Arrow array's event"));
    return IN_CONTEXT(stream->device, CUDA(cuStreamWaitEvent, stream->native, event, 0));
}

satom_status satom_column_from_arrow_device(satom_stream *stream, const struct ArrowSchema *schema,
                                            const struct ArrowDeviceArray *array,
                                            satom_column *column) {
    REQUIRE(stream);
    REQUIRE(array);
    TRY(satom_column_from_arrow(schema, &array->array, column));
    TRY(check_reach(stream, array));
    const bool has_event = array->device_type != ARROW_DEVICE_CPU && array->sync_event;
    return has_event ? follow_event(stream, *(void **)array->sync_event) : SATOM_OK;
}
