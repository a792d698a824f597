/* Each thread gathers ranks in bytes of its own, and raises the sketch's registers at its end. */
#include "hll.h"
#include "primitives/private_copies.h"

typedef struct team_add {
    const hll_batch *batch;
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

/* Gives the first bad string's position. `batch` is a copy, whose constants the compiler can see.
 */
SATOM_INLINE uint64_t add_strings_as(int profile, int type, int offset_type, hll_batch batch,
                                     interval mine, uint8_t *ranks) {
    batch.sketch.profile = profile;
    batch.type = type;
    batch.offset_type = offset_type;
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

__attribute__((noinline)) static uint64_t add_strings(const hll_batch *batch, interval mine,
                                                      uint8_t *ranks) {
#define ADD_STRINGS_AS(profile_name, layout, offsets)                                              \
    if (batch->sketch.profile == SATOM_HLL_##profile_name && batch->type == (layout) &&            \
        batch->offset_type == (offsets))                                                           \
        return add_strings_as(SATOM_HLL_##profile_name, layout, offsets, *batch, mine, ranks);
    ADD_STRINGS_AS(SPARK, STRINGS, SATOM_I32)
    ADD_STRINGS_AS(SPARK, STRINGS, SATOM_I64)
    ADD_STRINGS_AS(SPARK, STRING_VIEWS, 0)
    return add_strings_as(batch->sketch.profile, batch->type, batch->offset_type, *batch, mine,
                          ranks);
}

static void add_items(void *context, interval items, void *ranks) {
    team_add *team = context;
    if (!is_of_strings(team->batch))
        add_numbers(team->batch, items, ranks);
    else
        satom_store_min(&team->first_bad, add_strings(team->batch, items, ranks), SATOM_RELAXED,
                        SATOM_DEVICE);
}

static void raise_registers(void *context, interval registers, private_copies copies) {
    const team_add *team = context;
    for (uint64_t index = registers.begin; index < registers.end; ++index) {
        uint8_t rank = 0;
        for (int copy = 0; copy < copies.count; ++copy)
            rank = GREATER(rank, ((const uint8_t *)copy_at(copies, copy))[index]);
        satom_hll_raise(team->batch->sketch, (uint32_t)index, rank);
    }
}

/* How long a string is, to space the checks for an interrupt. Views do not tell their total. */
static uint64_t usual_length(const hll_batch *batch) {
    enum { LONG_STRING = 4096 };
    return batch->buffer_count ? LONG_STRING : batch->byte_count / batch->count;
}

satom_status satom_hll_add_cpu(satom_stream *stream, const hll_batch *batch) {
    const int team_size = satom_team_size(stream, batch->count);
    team_add team = {batch, NO_POSITION};
    team_reduction r = {.items = batch->count,
                        .item_elements = usual_length(batch) / sizeof(uint64_t),
                        .slots = registers_at(batch->sketch.precision),
                        .op = SATOM_OP_MAX,
                        .type = SATOM_U8,
                        .context = &team,
                        .fold = add_items,
                        .merge = raise_registers};
    /* Copies of more than a byte an item cost more than raising the sketch's registers directly. */
    satom_take_copies(stream, &r, team_size, batch->count);
    TRY(satom_reduce_on_team(stream, &r, team_size));
    return team.first_bad == NO_POSITION ? SATOM_OK
                                         : satom_report_fault(bad_string(batch, team.first_bad));
}
