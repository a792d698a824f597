#include "arguments.h"
#include "runtime/cuda/pointers.h"

#include <inttypes.h>

const char *satom_type_word(satom_type type) {
    switch (type) {
#define WORD_OF(constant, word, ...)                                                               \
    case constant:                                                                                 \
        return word;
        SATOM_TYPES(WORD_OF)
    }
    return NULL;
}

static satom_status check_type(const char *name, satom_type type, bool accepted,
                               const char *wanted) {
    const char *word = satom_type_word(type);
    if (!word)
        return INVALID("`%s` is %d, which is no satom_type", name, (int)type);
    return accepted ? SATOM_OK : INVALID("`%s` is %s, and must be %s", name, word, wanted);
}

satom_status satom_check_number_type(const char *name, satom_type type) {
    return check_type(name, type, SATOM_COMPONENTS(type) == 1 && SATOM_BYTES(type) <= 8,
                      "an integer of 8 to 64 bits, f16, bf16, f32 or f64");
}

satom_status satom_check_index_type(const char *name, satom_type type) {
    const bool wide_enough = SATOM_BYTES(type) == 4 || SATOM_BYTES(type) == 8;
    return check_type(name, type, SATOM_IS_INTEGER(type) && wide_enough, "i32, u32, i64 or u64");
}

static satom_status check_on_gpu(const satom_stream *stream, const char *name, const void *array) {
    TRY(satom_check_context(stream->device, "stream", stream->context_id));
    return satom_check_reach(stream->device, array, OWN_MEMORY, "`%s`", name);
}

satom_status satom_check_array(const satom_stream *stream, const char *name, const void *array,
                               uint64_t count, int element_bytes) {
    if (count == 0)
        return SATOM_OK;
    if (count > MAX_ELEMENTS)
        return INVALID("`%s` has %" PRIu64 " elements, and the limit is 2^44", name, count);
    if (!array)
        return INVALID("`%s` is null", name);
    if ((uintptr_t)array % (uintptr_t)element_bytes != 0)
        return INVALID("`%s` is not aligned to its %d-byte elements", name, element_bytes);
    return on_gpu(stream) ? IN_CONTEXT(stream->device, check_on_gpu(stream, name, array))
                          : SATOM_OK;
}

satom_status satom_check_home(const satom_stream *stream, const char *name,
                              const satom_device *home) {
    if (home == stream->device)
        return SATOM_OK;
    return INVALID("`%s` is on %s, but the stream is on %s", name, home->info.name,
                   stream->device->info.name);
}
