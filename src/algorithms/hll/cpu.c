/* Each thread gathers ranks in bytes of its own, and raises the sketch's registers at its end. */
#include "hll.h"
#include "policy.h"
#include "primitives/private_copies.h"

typedef struct team_add {
    const hll_batch *batch;
    uint64_t first_bad;
} team_add;

SATOM_INLINE void record(satom_hll_view sketch, uint8_t *ranks, satom_hll_hit hit) {
    /* Few items raise a rank, and on some processors a shift is much cheaper than counting zeros.
     */
    if (!ranks)
        satom_hll_raise(sketch, hit.index, satom_hll_rank(hit));
    else if (__builtin_expect(hit.tail <= UINT64_MAX >> ranks[hit.index], 0))
        ranks[hit.index] = (uint8_t)satom_hll_rank(hit);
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

/* The hashes branch on a string's length, which is hard to predict. So short strings wait here, to
 * be hashed in a row with others of their length. */
typedef struct length_groups {
    uint8_t sizes[GROUPED_LENGTHS];
    const uint8_t *strings[GROUPED_LENGTHS][GROUP_SIZE];
} length_groups;

SATOM_INLINE void add_group_as(int profile, satom_hll_view sketch, const uint8_t *const *strings,
                               int count, uint64_t length, uint8_t *ranks) {
    if (satom_hll_takes_string(profile, length))
        for (int i = 0; i < count; ++i)
            record(sketch, ranks,
                   satom_hll_string_hit(profile, sketch.precision, strings[i], length));
}

__attribute__((noinline)) static void add_group(satom_hll_view sketch,
                                                const uint8_t *const *strings, int count,
                                                uint64_t length, uint8_t *ranks) {
    if (sketch.profile == SATOM_HLL_SPARK)
        add_group_as(SATOM_HLL_SPARK, sketch, strings, count, length, ranks);
    else
        add_group_as(SATOM_HLL_DATASKETCHES, sketch, strings, count, length, ranks);
}

/* Gives the first string that it left for a later slice. */
SATOM_INLINE uint64_t add_strings_as(int offset_type, team_add *team, interval mine,
                                     uint8_t *ranks) {
    hll_batch batch = *team->batch; /* a copy, in which the compiler sees the layout */
    batch.strings.offset_type = offset_type;
    length_groups waiting;
    memset(waiting.sizes, 0, sizeof waiting.sizes);
    uint64_t first_bad = NO_POSITION, long_bytes = 0;
    for (uint64_t i = mine.begin; i < mine.end; ++i) {
        byte_string s;
        if (!bit_at(batch.validity, i))
            continue;
        if (__builtin_expect(!find_string(&batch.strings, i, &s), 0)) {
            first_bad = LESSER(first_bad, i);
        } else if (s.length >= GROUPED_LENGTHS) {
            add_group(batch.sketch, (const uint8_t *[]){s.bytes}, 1, s.length, ranks);
            long_bytes += s.length;
            if (long_bytes >= LONG_BYTES_PER_SLICE)
                mine.end = i + 1;
        } else {
            prefetch_ahead(s.bytes);
            const int place = waiting.sizes[s.length];
            waiting.strings[s.length][place] = s.bytes;
            waiting.sizes[s.length] = (uint8_t)((place + 1) % GROUP_SIZE);
            if (place == GROUP_SIZE - 1)
                add_group(batch.sketch, waiting.strings[s.length], GROUP_SIZE, s.length, ranks);
        }
    }
    for (uint64_t length = 0; length < GROUPED_LENGTHS; ++length)
        if (waiting.sizes[length])
            add_group(batch.sketch, waiting.strings[length], waiting.sizes[length], length, ranks);
    satom_store_min(&team->first_bad, first_bad, SATOM_RELAXED, SATOM_DEVICE);
    return mine.end;
}

__attribute__((noinline)) static uint64_t add_strings(team_add *team, interval mine,
                                                      uint8_t *ranks) {
    const int type = team->batch->strings.offset_type;
    return type == NO_OFFSETS  ? add_strings_as(NO_OFFSETS, team, mine, ranks)
           : type == SATOM_I32 ? add_strings_as(SATOM_I32, team, mine, ranks)
           : type == SATOM_U32 ? add_strings_as(SATOM_U32, team, mine, ranks)
                               : add_strings_as(SATOM_I64, team, mine, ranks);
}

static uint64_t add_items(void *context, interval items, void *ranks) {
    team_add *team = context;
    if (team->batch->type == STRINGS)
        return add_strings(team, items, ranks);
    add_numbers(team->batch, items, ranks);
    return items.end;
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

satom_status satom_hll_add_cpu(satom_stream *stream, const hll_batch *batch) {
    const int team_size = satom_team_size(stream, batch->count);
    team_add team = {batch, NO_POSITION};
    team_reduction r = {.items = batch->count,
                        .slots = registers_at(batch->sketch.precision),
                        .op = SATOM_OP_MAX,
                        .type = SATOM_U8,
                        .context = &team,
                        .fold_some = add_items,
                        .merge = raise_registers};
    /* Copies of more than a byte an item cost more than raising the sketch's registers directly. */
    satom_take_copies(stream, &r, team_size, batch->count);
    TRY(satom_reduce_on_team(stream, &r, team_size));
    return team.first_bad == NO_POSITION
               ? SATOM_OK
               : satom_report_fault(bad_string(&batch->strings, team.first_bad));
}
