#include "columns.h"
#include "runtime/cuda/capture.h"

static satom_status open_views(satom_stream *stream, const column *from, string_array *strings) {
    strings->buffer_count = from->buffer_count;
    if (!on_gpu(stream)) {
        strings->buffers = from->buffers;
        return SATOM_OK;
    }
    if (from->buffer_count == 0)
        return SATOM_OK;
    void *list;
    const uint64_t bytes = from->buffer_count * sizeof *from->buffers;
    TRY(satom_refuse_capture(stream, "a call on string views"));
    TRY(satom_stream_alloc(stream, bytes, &list));
    strings->buffers = (const void *const *)list;
    return satom_copy(stream, list, (const void *)from->buffers, bytes);
}

satom_status satom_open_strings(satom_stream *stream, const column *from, string_array *strings) {
    *strings = (string_array){.offset_type = NO_OFFSETS, .elements = from->elements};
    if (from->type == SATOM_STRING_VIEWS)
        return open_views(stream, from, strings);
    strings->offset_type = from->type == SATOM_STRINGS ? SATOM_I32 : SATOM_I64;
    strings->bytes = from->characters;
    /* The last offset ends the bytes, but the host cannot read a GPU's. */
    if (strings->bytes && from->length)
        strings->byte_count = on_gpu(stream)
                                  ? UNKNOWN_BYTES
                                  : LESSER(offset_at(strings, from->length), UNKNOWN_BYTES);
    return SATOM_OK;
}

satom_status satom_close_strings(satom_stream *stream, const string_array *strings,
                                 satom_status status) {
    if (on_gpu(stream))
        satom_stream_free(stream, (void *)strings->buffers);
    return status;
}
