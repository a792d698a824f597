/* The state of Spark's approx_count_distinct: little-endian 64-bit words of ten 6-bit registers,
 * lowest first. It has no header, so its length gives the precision. */
#include "hll.h"

#include <inttypes.h>
#include <string.h>

enum { PER_WORD = 10, RANK_BITS = 6, WORD_BYTES = 8 };

static uint64_t size_at(int precision) {
    return (registers_at(precision) / PER_WORD + UINT64_C(1)) * WORD_BYTES;
}

static void write_words(int precision, const uint8_t *ranks, uint8_t *bytes) {
    const uint32_t registers = registers_at(precision);
    for (uint32_t first = 0; first < registers; first += PER_WORD, bytes += WORD_BYTES) {
        uint64_t word = 0;
        for (uint32_t i = first; i < LESSER(first + PER_WORD, registers); ++i)
            word |= (uint64_t)ranks[i] << (i - first) * RANK_BITS;
        memcpy(bytes, &word, WORD_BYTES);
    }
}

static satom_status precision_of(const uint8_t *bytes, uint64_t size, int *precision) {
    (void)bytes;
    for (*precision = SATOM_HLL_MIN_PRECISION; *precision <= SATOM_HLL_MAX_PRECISION; ++*precision)
        if (size == size_at(*precision))
            return SATOM_OK;
    return FAIL(SATOM_CORRUPT_DATA,
                "no Spark sketch has %" PRIu64 " bytes: these are truncated, or of another profile",
                size);
}

static satom_status read_words(const uint8_t *bytes, uint64_t size, int precision, uint8_t *ranks) {
    const uint32_t registers = registers_at(precision);
    for (uint64_t at = 0, i = 0; at < size; at += WORD_BYTES) {
        uint64_t word = satom_read_bytes(bytes + at, WORD_BYTES);
        for (int field = 0; field < PER_WORD && i < registers; ++field, ++i, word >>= RANK_BITS) {
            ranks[i] = word % (1 << RANK_BITS);
            if (ranks[i] > highest_rank(SATOM_HLL_SPARK, precision))
                return FAIL(SATOM_CORRUPT_DATA,
                            "corrupt Spark sketch: register %" PRIu64 " holds %d, which precision "
                            "%d cannot reach",
                            i, ranks[i], precision);
        }
        if (word != 0)
            return FAIL(SATOM_CORRUPT_DATA,
                        "corrupt Spark sketch: word %" PRIu64 " has bits outside its registers",
                        at / WORD_BYTES);
    }
    return SATOM_OK;
}

const hll_format satom_spark_format = {size_at, write_words, precision_of, read_words};
