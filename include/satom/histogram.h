/* Counts samples into bins, on the CPU or a GPU. docs/histogram.md is the reference, and
 * <satom/runtime.h> says who may call and when work runs.
 *
 * As in numpy.histogram, a bin holds its lower edge and not its upper one, but the last bin holds
 * both. NaN and samples outside the edges are left out. */
#ifndef SATOM_HISTOGRAM_H
#define SATOM_HISTOGRAM_H

#include <satom/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SATOM_MAX_BINS (UINT64_C(1) << 30)

/* A number of any integer or float type. The type's kind says which member holds it. */
typedef struct satom_number {
    satom_type type;
    union {
        int64_t i;
        uint64_t u;
        double f;
    } value;
} satom_number;

static inline satom_number satom_signed(int64_t value) {
    const satom_number number = {SATOM_I64, {value}};
    return number;
}

static inline satom_number satom_unsigned(uint64_t value) {
    satom_number number = {SATOM_U64, {0}};
    number.value.u = value;
    return number;
}

static inline satom_number satom_real(double value) {
    satom_number number = {SATOM_F64, {0}};
    number.value.f = value;
    return number;
}

/* Edges made ready for one sample type and one device. They never change, and serve any number of
 * calls. They are made in order on a stream, so another stream may use them after a wait. */
typedef struct satom_bins satom_bins;

/* `count` bins of equal width from `low` to `high`. If the two are equal, each moves out by a half.
 * Integer samples are binned by exact arithmetic. Float samples get NumPy's edges: those of
 * numpy.linspace(low, high, count + 1), rounded to the samples' type, or to f64 if they would
 * then coincide or overflow. It may wait. */
SATOM_API satom_status satom_bins_even(satom_stream *stream, satom_type sample_type, uint64_t count,
                                       satom_number low, satom_number high, satom_bins **bins);

/* `count` bins between the count + 1 `edges`, which are in host memory and never decrease. Edges
 * and samples are compared exactly, whatever their types. It may wait. */
SATOM_API satom_status satom_bins_from_edges(satom_stream *stream, satom_type sample_type,
                                             uint64_t count, satom_type edge_type,
                                             const void *edges, satom_bins **bins);

/* Frees them after the stream's queued work. No other stream may still be using them. `bins` may be
 * null. */
SATOM_API satom_status satom_bins_destroy(satom_stream *stream, satom_bins *bins);

/* Adds to the counts instead of replacing them. Several streams may add to the same counts. */
#define SATOM_HISTOGRAM_ACCUMULATE 1U

/* `samples`, and `counts` with one element for each bin, are in the device's memory.
 * Scratch: none on a GPU; on the CPU at most the larger of 4 MiB and four times the counts. */
SATOM_API satom_status satom_histogram(satom_stream *stream, const satom_bins *bins,
                                       const void *samples, uint64_t sample_count, uint64_t *counts,
                                       unsigned flags);

/* The least and greatest sample, leaving NaN out, in the samples' type. With no such sample they
 * are 0 and 1, as in NumPy. It waits, as satom_stream_wait does. Scratch: none. */
SATOM_API satom_status satom_sample_range(satom_stream *stream, satom_type sample_type,
                                          const void *samples, uint64_t sample_count,
                                          satom_number *low, satom_number *high);

#ifdef __cplusplus
}
#endif

#endif
