/* Chooses a kernel and sizes its filter. */
#include "hll.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_hll_image;

enum { LEVELS_PER_BYTE = 2 };

/* Null for the types that the general kernel serves. */
static const char *own_kernel(const hll_job *job) {
#define NAME_IF(profile_name, type_name)                                                           \
    if (job->sketch.profile == SATOM_HLL_##profile_name && job->type == SATOM_##type_name)         \
        return "add_" #profile_name "_" #type_name;
    COMMON_TYPES(NAME_IF)
    return NULL;
}

satom_status satom_hll_add_gpu(satom_stream *stream, hll_job job) {
    launch what = {.image = &satom_hll_image,
                   .kernel = own_kernel(&job),
                   .shared_bytes = registers_at(job.sketch.precision) / LEVELS_PER_BYTE};
    for (; what.shared_bytes > stream->device->info.shared_bytes; what.shared_bytes /= 2)
        ++job.group_shift;
    if (what.kernel)
        return satom_launch_over(stream, what, job.items, job.count, SATOM_BYTES(job.type), &job);
    what.kernel = "add_any";
    TRY(satom_fault_record_for(stream, &job.faults));
    return satom_launch(stream, what, DIVIDE_UP(job.count, BLOCK_THREADS), &job);
}

satom_status satom_hll_merge_gpu(satom_stream *stream, const merge_job *job) {
    return satom_launch(stream, (launch){.image = &satom_hll_image, .kernel = "merge"},
                        DIVIDE_UP(registers_at(job->from.precision), BLOCK_THREADS), job);
}
