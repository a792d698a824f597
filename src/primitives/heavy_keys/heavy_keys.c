#include "heavy_keys.h"
#include "runtime/cpu/interrupt.h"
#include "runtime/cuda/launch.h"
#include "sample.h"

extern const gpu_image satom_heavy_keys_image;

static satom_status sample_on_cpu(const satom_stream *stream, const key_sample *s,
                                  heavy_keys *found) {
    enum { AHEAD = 16 };
    interrupt_timer timer = {.stream = stream};
    for (uint64_t sample = 0; sample < s->samples; ++sample) {
        TRY(poll_at_step(&timer, sample));
        __builtin_prefetch((const char *)s->keys +
                           sampled_row(s, sample + AHEAD) * bytes_of(s->type));
        const uint64_t key = sampled_key(s, sample);
        if (count_hits(s, key, hits_of(s, key), 1) > s->samples / 4)
            found->may_have_majority = true;
    }
    return SATOM_OK;
}

/* At most half full, and with no memory yet. */
static key_set set_for(uint64_t keys) {
    key_set set = {.hash_bits = 1};
    while (entries_in(set) <= 2 * keys)
        ++set.hash_bits;
    return set;
}

satom_status satom_find_heavy_keys(satom_stream *stream, int type, const void *keys, uint64_t count,
                                   uint64_t width, heavy_keys *found) {
    const uint64_t stride = LESSER(count / FEWEST_SAMPLES, ROWS_PER_SAMPLE);
    const uint64_t samples = DIVIDE_UP(count, stride);
    key_sample s = {type,
                    keys,
                    count,
                    stride,
                    samples,
                    set_for(samples),
                    .heavy = {set_for(samples / HEAVY_HITS), width}};
    heavy_keys *t = &s.heavy;
    const uint64_t zeros = (entries_in(t->set) + entries_in(s.seen)) * sizeof(satom_u64) +
                           (entries_in(s.seen) + FILTER_WORDS + 1) * sizeof(satom_u32);
    void *memory;
    *found = (heavy_keys){0};
    TRY(satom_temporary_alloc(stream, sums_in(t) * sizeof(double) + zeros, &memory));
    t->sums = memory;
    t->set.tags = (satom_u64 *)(t->sums + sums_in(t));
    s.seen.tags = t->set.tags + entries_in(t->set);
    s.hits = (satom_u32 *)(s.seen.tags + entries_in(s.seen));
    t->filter = s.hits + entries_in(s.seen);
    *found = *t;

    TRY(satom_fill(stream, t->set.tags, 0, zeros));
    if (!on_gpu(stream))
        return sample_on_cpu(stream, &s, found);
    enum { THREADS = 256 }; /* so that the samples spread over every multiprocessor */
    return satom_launch(
        stream,
        (launch){.image = &satom_heavy_keys_image, .kernel = "sample_keys", .threads = THREADS},
        DIVIDE_UP(s.samples, THREADS), &s);
}
