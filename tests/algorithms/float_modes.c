/* float-modes: the CPU's calls give one answer whatever the caller's float mode, and keep it. */
#include "map/check.h"

#include <satom/histogram.h>
#include <satom/hll.h>
#include <satom/scatter.h>

#include <fenv.h>
#include <string.h>

#ifdef __x86_64__
static unsigned get_control(void) {
    return __builtin_ia32_stmxcsr() & ~0x3fU;
}

static void set_control(unsigned bits) {
    __builtin_ia32_ldmxcsr(bits);
}

/* Results, operands, and both. */
static const unsigned flushes[] = {0x8000, 0x40, 0x8040};
#else
static unsigned get_control(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return (unsigned)bits;
}

static void set_control(unsigned bits) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)bits) : "memory");
}

static const unsigned flushes[] = {1U << 24};
#endif

enum { ROWS = 100000, CELLS = 97 };

/* The values of odd cells are subnormal, and the others near 1. */
static int32_t cell_of[ROWS];
static float values[ROWS], tiny[ROWS];
static double tiny_doubles[ROWS];

static void make_inputs(void) {
    for (int i = 0; i < ROWS; ++i) {
        cell_of[i] = i % CELLS;
        tiny[i] = (float)(i % 1001 - 500) * 1e-44F;
        tiny_doubles[i] = i % 2 ? 1e-310 : -1e-310;
        values[i] = cell_of[i] % 2 ? tiny[i] : 1 + (float)(i % 13 - 6) / 7000;
    }
}

typedef struct answers {
    uint64_t by_sign[2], even[CELLS], given[2];
    double least, greatest;
    float scattered[SATOM_SCATTER_MAX + 1][CELLS + 1], sums[CELLS + 1];
    double estimates[8];
    uint64_t capacities[16];
} answers;

static void count(satom_stream *stream, satom_bins *bins, const void *samples, uint64_t *counts) {
    OK(satom_histogram(stream, bins, samples, ROWS, counts, 0));
    OK(satom_bins_destroy(stream, bins));
}

static void histograms(satom_stream *stream, answers *found) {
    static const float edges[] = {-1e-42F, 1e-43F, 1e-42F};
    satom_bins *bins;
    satom_number low, high;
    OK(satom_bins_even(stream, SATOM_F64, 2, satom_real(-1), satom_real(1), &bins));
    count(stream, bins, tiny_doubles, found->by_sign);
    OK(satom_sample_range(stream, SATOM_F32, tiny, ROWS, &low, &high));
    found->least = low.value.f, found->greatest = high.value.f;
    OK(satom_bins_even(stream, SATOM_F32, CELLS, low, high, &bins));
    count(stream, bins, tiny, found->even);
    OK(satom_bins_from_edges(stream, SATOM_F32, 2, SATOM_F32, edges, &bins));
    count(stream, bins, tiny, found->given);
}

static void scatters(satom_stream *stream, answers *found) {
    for (int op = SATOM_SCATTER_ADD; op <= SATOM_SCATTER_MAX; ++op) {
        memcpy(found->scattered[op], values, CELLS * sizeof *values);
        const satom_scatter_request request = {.size = sizeof request,
                                               .op = op,
                                               .type = SATOM_F32,
                                               .index_type = SATOM_I32,
                                               .width = 1,
                                               .cells = CELLS,
                                               .out = found->scattered[op],
                                               .count = ROWS,
                                               .index = cell_of,
                                               .values = values};
        OK(satom_scatter(stream, &request));
    }
}

static void sketches(satom_stream *stream, answers *found) {
    for (int i = 0; i < (int)LENGTH(found->estimates); ++i) {
        satom_hll *sketch;
        OK(satom_hll_create(stream, SATOM_HLL_DATASKETCHES, 4 + i, &sketch));
        OK(satom_hll_add(stream, sketch, SATOM_F32, tiny, ROWS));
        OK(satom_hll_estimate(stream, sketch, &found->estimates[i]));
        OK(satom_hll_destroy(stream, sketch));
    }
}

static void maps(satom_stream *stream, answers *found) {
    satom_map_options options = {
        .size = sizeof options, .key_type = SATOM_I32, .value_type = SATOM_F32, .max_load = 0.7};
    for (size_t i = 0; i < LENGTH(found->capacities); ++i) {
        satom_map *map;
        satom_map_info info = {.size = sizeof info};
        /* These fill whole slices, within a rounding error. */
        options.capacity = i * 7 * 4096;
        OK(satom_map_create(stream, &options, &map));
        if (i == 0) {
            /* Threads may add in any order, in which only these sums are exact. */
            OK(satom_map_apply(stream, map, SATOM_OP_ADD, cell_of, tiny, ROWS));
            OK(satom_map_find(stream, map, cell_of, CELLS, found->sums, NULL));
        }
        OK(satom_map_describe(map, &info));
        found->capacities[i] = info.capacity;
        OK(satom_map_destroy(stream, map));
    }
}

static answers answers_of(satom_stream *stream) {
    answers found = {0};
    const unsigned control = get_control();
    histograms(stream, &found);
    scatters(stream, &found);
    sketches(stream, &found);
    maps(stream, &found);
    CHECK(get_control() == control);
    return found;
}

static void check_same(answers found, const answers *expected) {
#define SAME(member) CHECK(memcmp(&found.member, &expected->member, sizeof found.member) == 0)
    /* NOLINTBEGIN(bugprone-suspicious-memory-comparison): the bits must be the same */
    SAME(by_sign);
    SAME(least);
    SAME(greatest);
    SAME(even);
    SAME(given);
    SAME(scattered);
    SAME(estimates);
    SAME(sums);
    SAME(capacities);
    /* NOLINTEND(bugprone-suspicious-memory-comparison) */
}

typedef struct checking {
    satom_stream *other;
    unsigned callers_control;
    int checks;
} checking;

/* It meets the caller's mode, makes a call of its own, and leaves another mode behind. */
static int meddle(void *context) {
    checking *state = context;
    CHECK(get_control() == state->callers_control);
    histograms(state->other, &(answers){0});
    CHECK(get_control() == state->callers_control);
    set_control(state->callers_control ^ flushes[LENGTH(flushes) - 1]);
    ++state->checks;
    return 0;
}

/* The samples are zeros, which take no memory, and at their end one subnormal below zero. */
static void around_checks(satom_stream *stream, satom_stream *other) {
    checking state = {other, get_control(), 0};
    satom_bins *bins;
    OK(satom_bins_even(stream, SATOM_F32, 2, satom_real(-1), satom_real(1), &bins));
    OK(satom_stream_set_threads(stream, 1));
    OK(satom_stream_set_interrupt(stream, meddle, &state));
    for (uint64_t rows = 1 << 20, counts[2]; state.checks < 2; rows *= 2) {
        float *samples = calloc(rows, sizeof *samples);
        CHECK(samples);
        samples[rows - 1] = -1e-44F;
        state.checks = 0;
        OK(satom_histogram(stream, bins, samples, rows, counts, 0));
        CHECK(counts[0] == 1 && get_control() == state.callers_control);
        free(samples);
    }
    OK(satom_stream_set_interrupt(stream, NULL, NULL));
    OK(satom_bins_destroy(stream, bins));
}

int main(void) {
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const unsigned usual = get_control(), flushing = usual | flushes[LENGTH(flushes) - 1];
    satom_device *cpu;
    satom_stream *stream, *other;
    make_inputs();
    OK(satom_device_open("cpu", &cpu));
    OK(satom_stream_create(cpu, &stream));
    OK(satom_stream_create(cpu, &other));

    /* The pool's threads are started by a caller that flushes. */
    for (int threads = 3; threads > 0; threads -= 2) {
        OK(satom_stream_set_threads(stream, threads));
        set_control(flushing);
        const answers first = answers_of(stream);
        set_control(usual);
        const answers expected = answers_of(stream);
        CHECK(expected.by_sign[0] == ROWS / 2 && expected.by_sign[1] == ROWS / 2);
        check_same(first, &expected);
        for (size_t i = 0; i < LENGTH(flushes); ++i) {
            set_control(usual | flushes[i]);
            check_same(answers_of(stream), &expected);
        }
        set_control(usual);
        for (size_t i = 0; i < LENGTH(roundings); ++i) {
            CHECK(fesetround(roundings[i]) == 0);
            check_same(answers_of(stream), &expected);
        }
        CHECK(fesetround(FE_TONEAREST) == 0);
    }
    around_checks(stream, other);
    set_control(flushing);
    around_checks(stream, other);

    satom_stream_destroy(stream);
    satom_stream_destroy(other);
    puts("all results match");
    return 0;
}
