/* Each thread counts its share in small counters of its own, and adds them to the output. */
#include "histogram.h"
#include "primitives/private_copies.h"

#include <satom/atomic.h>

enum { BYTE_VALUES = 256 };

/* Narrow, so that more of them fit in the cache. One that wraps carries into the output. */
typedef uint16_t counter;
#define COUNTER_WRAP (UINT64_C(1) << 16)

typedef struct counting {
    const satom_bins *bins;
    const void *samples;
    uint64_t count;
    uint64_t *counts;
} counting;

static void add_count(const counting *params, uint32_t bin, uint64_t amount) {
    satom_store_add(&params->counts[bin], amount, SATOM_RELAXED, SATOM_DEVICE);
}

/* Counts the values, and bins each of the 256 once. */
static void count_bytes(void *shared, worker me) {
    const counting *params = shared;
    const uint8_t *bytes = params->samples;

    /* With several tables, a run of one value does not wait for its own stores. */
    enum { WAYS = 4 };
    uint64_t seen[WAYS][BYTE_VALUES + 8] = {{0}};
    FOR_EACH_SLICE (slice, me, share_of(params->count, me), 1) {
        const uint64_t end = slice.end;
        uint64_t i = slice.begin;
        for (; i + WAYS <= end; i += WAYS)
            for (int way = 0; way < WAYS; ++way)
                ++seen[way][bytes[i + way]];
        for (; i < end; ++i)
            ++seen[0][bytes[i]];
    }

    const binning *b = &params->bins->binning;
    for (int value = 0; value < BYTE_VALUES; ++value) {
        const uint64_t total = seen[0][value] + seen[1][value] + seen[2][value] + seen[3][value];
        const uint32_t bin = total ? bin_of(b, SATOM_U8, b->edges != NULL, value) : NO_BIN;
        if (bin != NO_BIN)
            add_count(params, bin, total);
    }
}

SATOM_INLINE void count_as(int type, int has_table, const counting *params, interval mine,
                           counter *counters) {
    /* The compiler can see that no counter aliases a local copy. */
    const binning b = params->bins->binning;
    const char *samples = params->samples;
    /* Rolled up, its speed varies by a fifth with where the linker puts it. */
#pragma GCC unroll 4
    for (uint64_t i = mine.begin; i < mine.end; ++i) {
        prefetch_ahead(samples + i * bytes_of(type));
        const uint32_t bin = bin_of(&b, type, has_table, read_element(type, samples, i));
        if (__builtin_expect(bin == NO_BIN, 0))
            continue;
        if (__builtin_expect(!counters, 0))
            add_count(params, bin, 1);
        else if (__builtin_expect(++counters[bin] == 0, 0))
            add_count(params, bin, COUNTER_WRAP);
    }
}

/* A function for each, so that each loop has the registers to itself. */
#define COUNT_FUNCTION(name, type, has_table)                                                      \
    __attribute__((noinline)) static void count_##name(const counting *params, interval mine,      \
                                                       counter *counters) {                        \
        count_as(SATOM_##type, has_table, params, mine, counters);                                 \
    }
BINNERS(COUNT_FUNCTION)

static void count_samples(void *context, interval samples, void *counters) {
    const counting *params = context;
#define COUNT_IF(name, type, has_table)                                                            \
    if (uses_binner(params->bins, SATOM_##type, has_table))                                        \
        count_##name(params, samples, counters);
    BINNERS(COUNT_IF)
}

static void add_counters(void *context, interval bins, private_copies copies) {
    for (uint64_t bin = bins.begin; bin < bins.end; ++bin) {
        uint64_t total = 0;
        for (int copy = 0; copy < copies.count; ++copy)
            total += ((const counter *)copy_at(copies, copy))[bin];
        if (total)
            add_count(context, (uint32_t)bin, total);
    }
}

satom_status satom_histogram_cpu(satom_stream *stream, const satom_bins *bins, const void *samples,
                                 uint64_t count, uint64_t *counts) {
    counting params = {bins, samples, count, counts};
    const int team_size = satom_team_size(stream, count);
    if (SATOM_BYTES(bins->type) == 1)
        return satom_run_team(stream, team_size, count_bytes, &params);

    team_reduction r = {.items = count,
                        .slots = bins->binning.bins,
                        .op = SATOM_OP_ADD,
                        .type = SATOM_UNSIGNED_TYPE(sizeof(counter)),
                        .context = &params,
                        .fold = count_samples,
                        .merge = add_counters};
    const uint64_t allowed =
        LESSER(stream->scratch_limit,
               GREATER(FREE_SCRATCH, SCRATCH_PER_OUTPUT * r.slots * sizeof *counts));
    const int with_counters = (int)LESSER((uint64_t)team_size, allowed / bytes_per_copy(&r));
    /* Without counters, each sample is an atomic add on the output. That is the faster way when
     * samples are fewer than bins, and the only one when there is no memory. */
    const bool has_counters =
        count >= r.slots && satom_take_copies(stream, &r, with_counters, allowed);
    return satom_reduce_on_team(stream, &r, has_counters ? with_counters : team_size);
}

typedef struct ranging {
    int type;
    const void *samples;
    uint64_t count;
    extremes *found;
} ranging;

static extremes extend(extremes found, const ranging *params, interval mine) {
#define INCLUDE_AS(name)                                                                           \
    if (params->type == SATOM_##name)                                                              \
        for (uint64_t i = mine.begin; i < mine.end; ++i)                                           \
            include_sample(&found, SATOM_##name, read_element(SATOM_##name, params->samples, i));
    NUMBER_TYPES(INCLUDE_AS)
    return found;
}

static void find_extremes(void *shared, worker me) {
    const ranging *params = shared;
    extremes found = {0, 0};
    FOR_EACH_SLICE (slice, me, share_of(params->count, me), 1)
        found = extend(found, params, slice);
    satom_store_max(&params->found->greatest, found.greatest, SATOM_RELAXED, SATOM_DEVICE);
    satom_store_max(&params->found->least_inverted, found.least_inverted, SATOM_RELAXED,
                    SATOM_DEVICE);
}

satom_status satom_extremes_cpu(satom_stream *stream, int type, const void *samples, uint64_t count,
                                extremes *found) {
    ranging params = {type, samples, count, found};
    return satom_run_team(stream, satom_team_size(stream, count), find_extremes, &params);
}
