/* The size that keeps a false-positive rate. The textbook formula takes every block to have the
 * same load, and gives 1.5 times the rate at 1%, and 3 times at 0.01%. */
#include "filter.h"
#include "runtime/cpu/float_mode.h"

#include <inttypes.h>
#include <math.h>

#define LOWEST_RATE 1e-9

/* Filters of one size differ, as their keys fall, so the rate must hold this many standard
 * deviations above the mean. */
#define DEVIATIONS 3
/* So does the share of some finite number of look-ups. This costs about 1% in size. */
#define MARGIN 1.05

/* With more keys in a block than this, all of its bits are set. */
enum { FULL_LOAD = 512 };

static double eighth_power(double x) {
    x *= x;
    x *= x;
    return x * x;
}

/* A block's load is Poisson, and its rate is the product of its words' shares of set bits. */
static double rate_of(uint64_t keys, uint64_t blocks) {
    const double load = (double)keys / (double)blocks;
    if (load > FULL_LOAD)
        return INFINITY;
    double mean = 0, mean_square = 0, weight = exp(-load);
    double one_clear = 1, two_clear = 1; /* the chances for given bits of a word */
    for (int k = 1; k < 2 * load + 64; ++k) {
        weight *= load / k;
        one_clear *= 31.0 / 32;
        two_clear *= 30.0 / 32;
        const double one_set = 1 - one_clear, two_set = 1 - 2 * one_clear + two_clear;
        mean += weight * eighth_power(one_set);
        mean_square += weight * eighth_power((one_set + 31 * two_set) / 32);
    }
    const double deviation = sqrt(fmax(mean_square - mean * mean, 0) / (double)blocks);
    const double same_low_half = load * 0x1p-32;
    return MARGIN * (mean + same_low_half) + DEVIATIONS * deviation;
}

satom_status satom_bloom_bytes_for(uint64_t capacity, double false_positive_rate, uint64_t *bytes) {
    REQUIRE(bytes);
    USE_DEFAULT_FLOAT_MODE();
    if (!(false_positive_rate >= LOWEST_RATE && false_positive_rate < 1))
        return INVALID("`false_positive_rate` is %g, and must be at least %g and below 1",
                       false_positive_rate, LOWEST_RATE);
    if (rate_of(capacity, MAX_BLOCKS) > false_positive_rate)
        return INVALID("a `capacity` of %" PRIu64 " at a `false_positive_rate` of %g needs more "
                       "than a filter's 64 GiB: raise the rate",
                       capacity, false_positive_rate);
    uint64_t too_few = 0, enough = MAX_BLOCKS;
    while (enough - too_few > 1) {
        const uint64_t blocks = (too_few + enough) / 2;
        *(rate_of(capacity, blocks) > false_positive_rate ? &too_few : &enough) = blocks;
    }
    *bytes = enough * SATOM_BLOOM_BLOCK_BYTES;
    return SATOM_OK;
}
