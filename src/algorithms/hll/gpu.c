/* Chooses a kernel and sizes its filter. */
#include "hll.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_hll_image;

enum { LEVELS_PER_BYTE = 2 };

/* Null for the types that the general kernel serves. */
static const char *own_kernel(const hll_batch *batch) {
#define NAME_IF(profile_name, type_name)                                                           \
    if (batch->sketch.profile == SATOM_HLL_##profile_name && batch->type == SATOM_##type_name)     \
        return "add_" #profile_name "_" #type_name;
    COMMON_TYPES(NAME_IF)
    return NULL;
}

satom_status satom_hll_add_gpu(satom_stream *stream, hll_batch batch) {
    launch what = {.image = &satom_hll_image,
                   .kernel = own_kernel(&batch),
                   .shared_bytes = registers_at(batch.sketch.precision) / LEVELS_PER_BYTE};
    for (; what.shared_bytes > stream->device->info.shared_bytes; what.shared_bytes /= 2)
        ++batch.group_shift;
    if (what.kernel)
        return satom_launch_over(stream, what, batch.items, batch.count, SATOM_BYTES(batch.type),
                                 &batch);
    what.kernel = "add_any";
    TRY(satom_fault_record_for(stream, &batch.faults));
    return satom_launch(stream, what, DIVIDE_UP(batch.count, BLOCK_THREADS), &batch);
}

satom_status satom_hll_merge_gpu(satom_stream *stream, const merge_params *params) {
    return satom_launch(stream, (launch){.image = &satom_hll_image, .kernel = "merge"},
                        DIVIDE_UP(registers_at(params->from.precision), BLOCK_THREADS), params);
}
