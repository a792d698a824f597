/* Each thread gathers ranks in bytes of its own, and raises the sketch's registers at its end. */
#include "hll.h"
#include "runtime/cpu/threads.h"

#include <string.h>

typedef struct team_add {
    const hll_batch *batch;
    uint8_t *ranks; /* `stride` for each thread, or null */
    uint64_t stride;
    uint64_t first_bad;
} team_add;

SATOM_INLINE void record(satom_hll_view sketch, uint8_t *ranks, satom_hll_hit hit) {
    const uint8_t rank = (uint8_t)satom_hll_rank(hit);
    if (!ranks)
        satom_hll_raise(sketch, hit.index, rank);
    else if (__builtin_expect(rank > ranks[hit.index], 0))
        ranks[hit.index] = rank;
}

SATOM_INLINE void add_numbers_as(int profile, int type, const hll_batch *batch, interval mine,
                                 uint8_t *ranks) {
    const satom_hll_view sketch = batch->sketch;
    const char *items = batch->items;
    for (uint64_t i = mine.begin; i < mine.end; ++i) {
        prefetch_ahead(items + i * bytes_of(type));
        const uint64_t bits = read_element(type, items, i);
        record(sketch, ranks, satom_hll_number_hit(profile, sketch.precision, type, bits));
    }
}

/* Apart from its caller, so that the loops have the registers to themselves. */
__attribute__((noinline)) static void add_numbers(const hll_batch *batch, interval mine,
                                                  uint8_t *ranks) {
#define ADD_AS(profile_name, type_name)                                                            \
    if (batch->sketch.profile == SATOM_HLL_##profile_name && batch->type == SATOM_##type_name) {   \
        add_numbers_as(SATOM_HLL_##profile_name, SATOM_##type_name, batch, mine, ranks);           \
        return;                                                                                    \
    }
    COMMON_TYPES(ADD_AS)
    add_numbers_as(batch->sketch.profile, batch->type, batch, mine, ranks);
}

/* Gives the first bad string's position. */
static uint64_t add_strings(hll_batch batch, interval mine, uint8_t *ranks) {
    uint64_t first_bad = NO_POSITION;
    for (uint64_t i = mine.begin; i < mine.end; ++i) {
        satom_hll_hit hit;
        const string_outcome outcome = string_hit(&batch, i, &hit);
        if (outcome == STRING_HIT)
            record(batch.sketch, ranks, hit);
        else if (outcome == STRING_BAD)
            first_bad = LESSER(first_bad, i);
    }
    return first_bad;
}

static void add_share(void *shared, worker me) {
    team_add *team = shared;
    const hll_batch *batch = team->batch;
    uint8_t *ranks = team->ranks ? team->ranks + me.number * team->stride : NULL;
    if (ranks)
        memset(ranks, 0, team->stride);
    if (batch->type != STRINGS) {
        FOR_EACH_SLICE (slice, me, share_of(batch->count, me), 1)
            add_numbers(batch, slice, ranks);
        return;
    }
    const uint64_t mean_words = batch->byte_count / batch->count / sizeof(uint64_t);
    FOR_EACH_SLICE (slice, me, share_of(batch->count, me), mean_words)
        satom_store_min(&team->first_bad, add_strings(*batch, slice, ranks), SATOM_RELAXED,
                        SATOM_DEVICE);
}

static void raise_share(void *shared, worker me) {
    const team_add *team = shared;
    const interval mine = share_of(registers_at(team->batch->sketch.precision), me);
    for (uint64_t index = mine.begin; index < mine.end; ++index) {
        uint8_t rank = 0;
        for (int thread = 0; thread < me.team_size; ++thread)
            rank = GREATER(rank, team->ranks[thread * team->stride + index]);
        satom_hll_raise(team->batch->sketch, (uint32_t)index, rank);
    }
}

satom_status satom_hll_add_cpu(satom_stream *stream, const hll_batch *batch) {
    const int team_size = satom_team_size(stream, batch->count);
    team_add team = {.batch = batch,
                     .stride = GREATER(registers_at(batch->sketch.precision), CACHE_LINE),
                     .first_bad = NO_POSITION};

    /* With few items, or no memory, the threads raise the sketch's registers themselves. */
    const uint64_t bytes = team.stride * team_size;
    void *ranks;
    if (batch->count >= bytes && bytes <= stream->scratch_limit &&
        satom_scratch_alloc(stream, bytes, &ranks) == SATOM_OK)
        team.ranks = ranks;

    satom_status status = satom_run_team(stream, team_size, add_share, &team);
    if (status == SATOM_OK && team.ranks)
        status = satom_run_team(stream, team_size, raise_share, &team);
    satom_stream_free(stream, team.ranks);
    TRY(status);
    return team.first_bad == NO_POSITION ? SATOM_OK
                                         : satom_report_fault(bad_string(batch, team.first_bad));
}
