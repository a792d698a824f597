#include "heavy_keys.h"
#include "runtime/cpu/interrupt.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_heavy_keys_image;

static satom_status sample_on_cpu(const satom_stream *stream, const key_sample *s) {
    enum { AHEAD = 16 };
    const heavy_keys *t = &s->table;
    interrupt_timer timer = {.stream = stream};
    for (uint64_t sample = 0; sample < s->samples; ++sample) {
        TRY(poll_at_step(&timer, sample));
        __builtin_prefetch((const char *)s->keys +
                           sampled_row(s, sample + AHEAD) * bytes_of(s->type));
        const uint64_t key = sampled_key(s, sample), entry = entry_for(t, key);
        t->complements[entry] = ~key;
        if (t->hits[entry] == HEAVY_HITS - 1)
            mark_heavy(t, key, entry);
        t->hits[entry] = LESSER(t->hits[entry] + 1, (satom_u32)HEAVY_HITS);
    }
    return SATOM_OK;
}

satom_status satom_find_heavy_keys(satom_stream *stream, int type, const void *keys, uint64_t count,
                                   uint64_t width, heavy_keys *found) {
    const uint64_t stride = LESSER(count / FEWEST_SAMPLES, ROWS_PER_SAMPLE);
    key_sample s = {{.hash_bits = 1, .width = width}, type, keys, count, stride,
                    DIVIDE_UP(count, stride)};
    heavy_keys *t = &s.table;
    while (entries_in(t) <= 2 * s.samples)
        ++t->hash_bits;
    const uint64_t entries = entries_in(t), most_heavy = s.samples / HEAVY_HITS;
    const uint64_t zeros = entries * (sizeof *t->complements + sizeof *t->hits) +
                           (FILTER_WORDS + 1) * sizeof *t->filter;
    void *memory;
    *found = (heavy_keys){0};
    TRY(satom_temporary_alloc(stream, (entries * width + most_heavy) * sizeof(uint64_t) + zeros,
                              &memory));
    t->sums = memory;
    t->list = (satom_u64 *)(t->sums + entries * width);
    t->complements = t->list + most_heavy;
    t->hits = (satom_u32 *)(t->complements + entries);
    t->filter = t->hits + entries;
    *found = *t;

    TRY(satom_fill(stream, t->complements, 0, zeros));
    if (!on_gpu(stream))
        return sample_on_cpu(stream, &s);
    enum { THREADS = 256 }; /* so that the samples spread over every multiprocessor */
    return satom_launch(
        stream,
        (launch){.image = &satom_heavy_keys_image, .kernel = "sample_keys", .threads = THREADS},
        DIVIDE_UP(s.samples, THREADS), &s);
}
