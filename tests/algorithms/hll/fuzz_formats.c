/* A libFuzzer target for the saved forms of a sketch. Whatever a reader accepts must be sound: its
 * ranks are in range, it has an estimate, and it comes back the same after being written. */
#include "../../../src/algorithms/hll/hll.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void try_format(const hll_format *format, int profile, const uint8_t *bytes, size_t size) {
    int precision;
    if (format->precision_of(bytes, size, &precision) != SATOM_OK)
        return;
    const size_t registers = registers_at(precision), saved_size = format->size(precision);
    uint8_t *ranks = calloc(registers, 1);

    /* The largest sketches would take nearly all of the time. */
    if (format->read(bytes, size, precision, ranks) == SATOM_OK && precision <= 12) {
        for (size_t i = 0; i < registers; ++i)
            assert(ranks[i] <= highest_rank(profile, precision));
        assert(satom_estimate_from(profile, precision, ranks) >= 0);

        uint8_t *saved = malloc(saved_size), *again = calloc(registers, 1);
        format->write(precision, ranks, saved);
        assert(format->read(saved, saved_size, precision, again) == SATOM_OK);
        assert(memcmp(ranks, again, registers) == 0);
        free(saved);
        free(again);
    }
    free(ranks);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_format(&satom_spark_format, SATOM_HLL_SPARK, bytes, size);
    try_format(&satom_datasketches_format, SATOM_HLL_DATASKETCHES, bytes, size);
    return 0;
}
