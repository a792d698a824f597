/* The serial forms of Apache DataSketches' HLL family, version 1.
 *
 * A small sketch is a list or a hash set of coupons, each a rank with 26 bits of index. A large one
 * is an array of 4, 6 or 8 bits a register. HLL_4 counts from the lowest rank, and keeps the ranks
 * that overflow as coupons after the array. A compact form packs its coupons, and an updatable one
 * keeps its whole table, with zeros in the free places. A sketch that was built in place has more
 * zeros after it, up to the size to which it might have grown. */
#include "hll.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CORRUPT(...) FAIL(SATOM_CORRUPT_DATA, "corrupt DataSketches sketch: " __VA_ARGS__)

enum { VERSION = 1, HLL_FAMILY = 7 };
enum { FLAG_BIG_ENDIAN = 1, FLAG_EMPTY = 4, FLAG_COMPACT = 8, FLAG_OUT_OF_ORDER = 16 };
/* In Java, a union whose totals are out of date. */
enum { FLAG_STALE_TOTALS = 32 };
enum { MODE_LIST, MODE_SET, MODE_ARRAY };
enum { HLL_4, HLL_6, HLL_8 };
enum { COUPON_BYTES = 4, COUPON_INDEX_BITS = 26, OVERFLOWED = 15 };

/* An array has all of this. A list has the first 8 bytes, and a set those and a 32-bit count. */
typedef struct header {
    uint8_t length_in_words, version, family, precision, table_shift, flags;
    uint8_t list_count_or_lowest_rank;
    uint8_t mode_and_width;
    double running_estimate;
    double low_sum, high_sum; /* of 2^-rank, over the ranks below 32 and over the others */
    uint32_t at_lowest_rank;
    uint32_t overflows;
} header;

_Static_assert(sizeof(header) == 40, "the header has no padding");

enum { LIST_HEADER_BYTES = 8, SET_HEADER_BYTES = 12 };

static uint64_t size_at(int precision) {
    return sizeof(header) + registers_at(precision);
}

/* Fills in what the header says of the ranks. */
static void set_totals(header *h, const uint8_t *ranks) {
    uint32_t with_rank[RANK_LIMIT] = {0};
    for (uint32_t i = 0; i < registers_at(h->precision); ++i)
        ++with_rank[ranks[i]];
    h->low_sum = h->high_sum = 0;
    for (int rank = 0; rank < RANK_LIMIT; ++rank)
        *(rank < 32 ? &h->low_sum : &h->high_sum) += ldexp(with_rank[rank], -rank);
    h->at_lowest_rank = with_rank[h->list_count_or_lowest_rank];
}

/* Out of order tells a reader to estimate from the registers, since there is no running estimate.
 */
static void write_hll_8(int precision, const uint8_t *ranks, uint8_t *bytes) {
    header h = {.length_in_words = sizeof h / 4,
                .version = VERSION,
                .family = HLL_FAMILY,
                .precision = (uint8_t)precision,
                .flags = FLAG_COMPACT | FLAG_OUT_OF_ORDER,
                .mode_and_width = MODE_ARRAY | HLL_8 << 2};
    set_totals(&h, ranks);
    memcpy(bytes, &h, sizeof h);
    memcpy(bytes + sizeof h, ranks, registers_at(precision));
}

static header header_of(const uint8_t *bytes, uint64_t size) {
    header h = {0};
    memcpy(&h, bytes, LESSER(size, sizeof h));
    return h;
}

static int mode_of(const header *h) {
    return h->mode_and_width & 3;
}

static int width_of(const header *h) {
    return h->mode_and_width >> 2;
}

static satom_status truncated(uint64_t size, uint64_t needed) {
    return FAIL(SATOM_CORRUPT_DATA,
                "truncated DataSketches sketch: it has %" PRIu64 " bytes, and needs %" PRIu64, size,
                needed);
}

static satom_status precision_of(const uint8_t *bytes, uint64_t size, int *precision) {
    static const uint64_t header_bytes[] = {LIST_HEADER_BYTES, SET_HEADER_BYTES, sizeof(header)};
    if (size < LIST_HEADER_BYTES)
        return truncated(size, LIST_HEADER_BYTES);
    const header h = header_of(bytes, size);
    if (h.family != HLL_FAMILY)
        return FAIL(SATOM_CORRUPT_DATA,
                    "this is no DataSketches HLL sketch: its family is %d, and HLL's is %d",
                    h.family, HLL_FAMILY);
    if (h.version != VERSION)
        return CORRUPT("its serial version is %d, and only %d is known", h.version, VERSION);
    if (h.precision < SATOM_HLL_MIN_PRECISION || h.precision > SATOM_HLL_MAX_PRECISION)
        return CORRUPT("its precision is %d", h.precision);
    if (h.flags & FLAG_BIG_ENDIAN)
        return CORRUPT("it is marked as big-endian");
    if (mode_of(&h) > MODE_ARRAY || width_of(&h) > HLL_8)
        return CORRUPT("its mode byte is %d", h.mode_and_width);
    if (h.length_in_words * UINT64_C(4) != header_bytes[mode_of(&h)])
        return CORRUPT("its mode has no header of %d words", h.length_in_words);
    if (size < header_bytes[mode_of(&h)])
        return truncated(size, header_bytes[mode_of(&h)]);
    *precision = h.precision;
    return SATOM_OK;
}

/* The places from `at` on, of which `count` hold a coupon. */
typedef struct coupons {
    const uint8_t *at;
    uint64_t places;
    uint32_t count;
} coupons;

static uint32_t coupon_at(coupons table, uint64_t place) {
    return (uint32_t)satom_read_bytes(table.at + place * COUPON_BYTES, COUPON_BYTES);
}

/* The table ends the sketch. One with no coupons may be left out, or its size go unrecorded, so it
 * counts as padding. */
static satom_status find_coupons(const header *h, const uint8_t *bytes, uint64_t size,
                                 uint64_t start, uint32_t count, coupons *table) {
    if (h->table_shift > COUPON_INDEX_BITS)
        return CORRUPT("its table has 2^%d places", h->table_shift);
    const bool compact = h->flags & FLAG_COMPACT;
    const uint64_t places = compact || count == 0 ? count : UINT64_C(1) << h->table_shift;
    const uint64_t end = start + places * COUPON_BYTES;
    if (size < end)
        return truncated(size, end);
    for (uint64_t at = end; at < size; ++at)
        if (bytes[at] != 0)
            return CORRUPT("it ends at byte %" PRIu64 " of %" PRIu64 ", and the rest is not zeros",
                           end, size);

    *table = (coupons){bytes + start, places, count};
    uint64_t found = 0;
    for (uint64_t place = 0; place < table->places; ++place) {
        const uint32_t coupon = coupon_at(*table, place);
        if (coupon != 0 && coupon >> COUPON_INDEX_BITS == 0)
            return CORRUPT("coupon %" PRIu64 " has no rank", place);
        found += coupon != 0;
    }
    if (found != count)
        return CORRUPT("it holds %" PRIu64 " coupons, and says %" PRIu32, found, count);
    return SATOM_OK;
}

static satom_status read_small(const header *h, const uint8_t *bytes, uint64_t size,
                               uint8_t *ranks) {
    const bool is_list = mode_of(h) == MODE_LIST;
    const uint32_t count = is_list ? h->list_count_or_lowest_rank
                                   : (uint32_t)satom_read_bytes(bytes + LIST_HEADER_BYTES, 4);
    if ((h->flags & FLAG_EMPTY) && count != 0)
        return CORRUPT("it is marked as empty, and has %" PRIu32 " coupons", count);
    coupons table;
    TRY(find_coupons(h, bytes, size, is_list ? LIST_HEADER_BYTES : SET_HEADER_BYTES, count,
                     &table));
    for (uint64_t place = 0; place < table.places; ++place) {
        const uint32_t coupon = coupon_at(table, place);
        uint8_t *rank = &ranks[coupon & (registers_at(h->precision) - 1)];
        *rank = (uint8_t)GREATER(*rank, coupon >> COUPON_INDEX_BITS);
    }
    return SATOM_OK;
}

/* Fields are packed lowest first. */
static uint8_t field_at(const uint8_t *array, uint64_t bits, uint32_t index) {
    const uint64_t first = index * bits, bytes = DIVIDE_UP(first % 8 + bits, 8);
    return (uint8_t)(satom_read_bytes(array + first / 8, bytes) >> first % 8 & ((1U << bits) - 1));
}

/* Each overflowed register is still 0, and gets its rank from exactly one coupon. */
static satom_status read_overflows(const header *h, const uint8_t *array, coupons table,
                                   uint8_t *ranks) {
    for (uint64_t place = 0; place < table.places; ++place) {
        const uint32_t coupon = coupon_at(table, place);
        const uint32_t index = coupon & (registers_at(h->precision) - 1);
        const int rank = (int)(coupon >> COUPON_INDEX_BITS);
        if (coupon == 0)
            continue;
        if (field_at(array, 4, index) != OVERFLOWED || ranks[index] != 0 ||
            rank < h->list_count_or_lowest_rank + OVERFLOWED)
            return CORRUPT("its overflow for register %" PRIu32 " does not fit the array", index);
        ranks[index] = (uint8_t)rank;
    }
    return SATOM_OK;
}

/* The header's totals serve as a checksum of the ranks. */
static satom_status check_totals(const header *h, const uint8_t *ranks) {
    header actual = *h;
    set_totals(&actual, ranks);
    if ((h->flags & FLAG_EMPTY) && actual.low_sum != registers_at(h->precision))
        return CORRUPT("it is marked as empty, and is not");
    const double difference = (actual.low_sum - h->low_sum) + (actual.high_sum - h->high_sum);
    /* A union can leave the wider arrays with a lowest rank above 0, but updates to those keep
     * count only of the zeros. */
    const bool count_is_kept = width_of(h) == HLL_4 || h->list_count_or_lowest_rank == 0;
    const bool count_fits = !count_is_kept || actual.at_lowest_rank == h->at_lowest_rank;
    if ((h->flags & FLAG_STALE_TOTALS) || (fabs(difference) < 0x1p-31 && count_fits))
        return SATOM_OK;
    return CORRUPT("its registers do not add up to the totals in its header");
}

static satom_status read_array(const header *h, const uint8_t *bytes, uint64_t size,
                               uint8_t *ranks) {
    const uint32_t registers = registers_at(h->precision);
    const uint64_t bits = 4 + 2 * width_of(h);
    const uint64_t end = sizeof *h + registers * bits / 8 + (width_of(h) == HLL_6);
    const bool counts_from_lowest = width_of(h) == HLL_4;
    if (h->list_count_or_lowest_rank >= RANK_LIMIT)
        return CORRUPT("its lowest rank is %d", h->list_count_or_lowest_rank);
    if (!counts_from_lowest && h->overflows != 0)
        return CORRUPT("it has overflows, which only HLL_4 can have");
    coupons table;
    TRY(find_coupons(h, bytes, size, end, h->overflows, &table));

    const uint8_t *array = bytes + sizeof *h;
    uint32_t overflowed = 0;
    for (uint32_t i = 0; i < registers; ++i) {
        const int field = field_at(array, bits, i);
        const int rank = field + (counts_from_lowest ? h->list_count_or_lowest_rank : 0);
        if (counts_from_lowest && field == OVERFLOWED)
            ++overflowed;
        else if (rank < RANK_LIMIT)
            ranks[i] = (uint8_t)rank;
        else
            return CORRUPT("register %" PRIu32 " holds %d", i, rank);
    }
    if (overflowed != table.count)
        return CORRUPT("%" PRIu32 " registers overflow, and it has ranks for %" PRIu32, overflowed,
                       table.count);
    TRY(read_overflows(h, array, table, ranks));
    return check_totals(h, ranks);
}

static satom_status read_any(const uint8_t *bytes, uint64_t size, int precision, uint8_t *ranks) {
    (void)precision;
    const header h = header_of(bytes, size);
    return mode_of(&h) == MODE_ARRAY ? read_array(&h, bytes, size, ranks)
                                     : read_small(&h, bytes, size, ranks);
}

const hll_format satom_datasketches_format = {size_at, write_hll_8, precision_of, read_any};
