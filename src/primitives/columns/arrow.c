/* Fills a column from Arrow's C data and C device interfaces. */
#include "runtime/cuda/capture.h"

#include <satom/column.h>
#include <satom/detail/arrow.h>

#include <inttypes.h>

/* clang-format off */
/* A time zone may follow a format that ends with a colon. */
static const struct {
    const char *format;
    int type;
} formats[] = {
    {"b", SATOM_BITS},
    {"c", SATOM_I8},     {"s", SATOM_I16},    {"i", SATOM_I32},    {"l", SATOM_I64},
    {"C", SATOM_U8},     {"S", SATOM_U16},    {"I", SATOM_U32},    {"L", SATOM_U64},
    {"e", SATOM_F16},    {"f", SATOM_F32},    {"g", SATOM_F64},
    {"tdD", SATOM_I32},  {"tdm", SATOM_I64},  {"tiM", SATOM_I32},
    {"tts", SATOM_I32},  {"ttm", SATOM_I32},  {"ttu", SATOM_I64},  {"ttn", SATOM_I64},
    {"tDs", SATOM_I64},  {"tDm", SATOM_I64},  {"tDu", SATOM_I64},  {"tDn", SATOM_I64},
    {"tss:", SATOM_I64}, {"tsm:", SATOM_I64}, {"tsu:", SATOM_I64}, {"tsn:", SATOM_I64},
    {"u", SATOM_STRINGS},       {"z", SATOM_STRINGS},
    {"U", SATOM_LARGE_STRINGS}, {"Z", SATOM_LARGE_STRINGS},
    {"vu", SATOM_STRING_VIEWS}, {"vz", SATOM_STRING_VIEWS}};
/* clang-format on */

/* "d:precision,scale,bits", where the bits are 128 unless they are given. */
static int decimal_type(const char *format) {
    const char *bits = strrchr(format, ',');
    if (bits == strchr(format, ','))
        return 0;
    return strcmp(bits, ",32") == 0 ? SATOM_I32 : strcmp(bits, ",64") == 0 ? SATOM_I64 : 0;
}

/* 0 if a column cannot hold it. */
static int storage_type(const char *format) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; ++i) {
        const char *known = formats[i].format;
        if (strncmp(format, known, strlen(known) + !strchr(known, ':')) == 0)
            return formats[i].type;
    }
    return strncmp(format, "d:", 2) == 0 ? decimal_type(format) : 0;
}

/* Metadata is a count of pairs, and then each key and value after its length. */
static size_t next_number(const char **metadata) {
    int32_t number;
    memcpy(&number, *metadata, sizeof number);
    *metadata += sizeof number;
    return (size_t)number;
}

static bool next_text_is(const char **metadata, const char *text) {
    const size_t length = next_number(metadata);
    *metadata += length;
    return length == strlen(text) && memcmp(*metadata - length, text, length) == 0;
}

static bool is_extension(const struct ArrowSchema *schema, const char *name) {
    const char *next = schema->metadata;
    for (size_t pairs = next ? next_number(&next) : 0; pairs > 0; --pairs) {
        const bool is_name = next_text_is(&next, "ARROW:extension:name");
        if (next_text_is(&next, name) && is_name)
            return true;
    }
    return false;
}

/* Any other extension type has the values of its storage. */
static int type_of(const struct ArrowSchema *schema) {
    const int type = storage_type(schema->format);
    return type == SATOM_I8 && is_extension(schema, "arrow.bool8") ? SATOM_BOOL : type;
}

static satom_status check_encoding(const struct ArrowSchema *schema,
                                   const struct ArrowArray *array) {
    const bool has_dictionary = schema->dictionary || array->dictionary;
    if (has_dictionary || strcmp(schema->format, "+r") == 0)
        return INVALID("the Arrow array is %s encoded: decode it first",
                       has_dictionary ? "dictionary" : "run-end");
    if (strcmp(schema->format, "+s") == 0)
        return INVALID("the Arrow array is a table or a struct: pass one of its children");
    if (!storage_type(schema->format))
        return INVALID("the Arrow array has the format \"%.32s\": cast it to booleans, strings, or "
                       "numbers, times or decimals of up to 64 bits",
                       schema->format);
    return SATOM_OK;
}

static satom_status check_extent(const struct ArrowArray *array) {
    if (array->length < 0 || array->offset < 0)
        return INVALID("`array` has a length of %" PRId64 " and an offset of %" PRId64
                       ", and neither may be negative",
                       array->length, array->offset);
    if (array->null_count > 0 && !array->buffers[0])
        return INVALID("`array` has a null count of %" PRId64 ", but no validity bitmap",
                       array->null_count);
    return SATOM_OK;
}

satom_status satom_column_from_arrow(const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, satom_column *column) {
    REQUIRE(schema);
    REQUIRE(array);
    REQUIRE_SIZED(column, satom_column);
    if (!schema->release || !array->release)
        return INVALID("`%s` has been released", schema->release ? "array" : "schema");
    REQUIRE(schema->format);
    TRY(check_encoding(schema, array));

    const int type = type_of(schema);
    const bool has_offsets = type == SATOM_STRINGS || type == SATOM_LARGE_STRINGS;
    /* Views are followed by the buffers that they point into, and by those buffers' sizes. */
    const bool has_views = type == SATOM_STRING_VIEWS;
    if (has_views ? array->n_buffers < 3 : array->n_buffers != 2 + has_offsets)
        return INVALID("`array` has %" PRId64 " buffers, which does not fit the format \"%.32s\"",
                       array->n_buffers, schema->format);
    REQUIRE(array->buffers);
    TRY(check_extent(array));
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
    REQUIRE_SIZED(column, satom_column);
    satom_column own = {.size = sizeof own};
    TRY(satom_column_from_arrow(schema, &array->array, &own));
    TRY(check_reach(stream, array));
    if (array->device_type != ARROW_DEVICE_CPU && array->sync_event)
        TRY(follow_event(stream, *(void **)array->sync_event));
    write_sized(column, &own, sizeof own);
    return SATOM_OK;
}
