/* unique, isin and join on the CPU's threads, for the sanitizers. Each array has its exact size.
 * Keys stand for small integers, so arrays indexed by those are the model. */
#include "../map/check.h"

#include <satom/keys.h>

#include <string.h>

enum { ROWS = 140001, TEXT_BYTES = 12 };

typedef struct input {
    uint32_t rows, *ids;
    satom_column columns[2];
} input;

static void *array_of(uint64_t count, size_t size) {
    void *array = calloc(count + !count, size);
    CHECK(array);
    return array;
}

/* The first column has the id, and the second its digits. Both rise with it. */
static input new_input(uint32_t rows, uint32_t keys, uint64_t state) {
    uint32_t *ids = array_of(rows, sizeof *ids);
    int32_t *offsets = array_of(rows + 1, sizeof *offsets);
    char *bytes = array_of(rows, TEXT_BYTES - 1), text[TEXT_BYTES];
    for (uint32_t row = 0; row < rows; ++row) {
        state = state * 6364136223846793005U + 1;
        ids[row] = (uint32_t)(state >> 33) % keys;
        snprintf(text, sizeof text, "%011u", ids[row]);
        memcpy(bytes + offsets[row], text, TEXT_BYTES - 1);
        offsets[row + 1] = offsets[row] + TEXT_BYTES - 1;
    }
    const satom_column numbers = {
        .size = sizeof numbers, .type = SATOM_U32, .length = rows, .data = ids};
    const satom_column strings = {.size = sizeof strings,
                                  .type = SATOM_STRINGS,
                                  .length = rows,
                                  .data = bytes,
                                  .offsets = offsets};
    return (input){rows, ids, {numbers, strings}};
}

static void free_input(input made) {
    free(made.ids);
    free((void *)made.columns[1].data);
    free((void *)made.columns[1].offsets);
}

static uint32_t *counts_of(input from, uint32_t keys) {
    uint32_t *counts = array_of(keys, sizeof *counts);
    for (uint32_t row = 0; row < from.rows; ++row)
        ++counts[from.ids[row]];
    return counts;
}

static void check_unique(satom_stream *stream, input from, uint32_t keys, int first, int width,
                         unsigned flags) {
    satom_groups *groups;
    uint64_t count;
    OK(satom_unique(stream, from.columns + first, width, flags, &groups, &count));
    int64_t *firsts = array_of(count, 8), *counts = array_of(count, 8);
    int64_t *inverse = array_of(from.rows, 8);
    OK(satom_groups_write(stream, groups, NULL, firsts, NULL, counts));
    OK(satom_groups_write(stream, groups, NULL, NULL, inverse, NULL));
    OK(satom_groups_destroy(stream, groups));
    uint32_t *expected = counts_of(from, keys);
    for (uint32_t row = 0; row < from.rows; ++row) {
        CHECK(firsts[inverse[row]] <= row && from.ids[firsts[inverse[row]]] == from.ids[row]);
        CHECK(counts[inverse[row]] == expected[from.ids[row]]);
    }
    for (uint64_t i = 1; i < count; ++i)
        CHECK(flags ? from.ids[firsts[i - 1]] < from.ids[firsts[i]] : firsts[i - 1] < firsts[i]);
    free(firsts), free(counts), free(inverse), free(expected);
}

static void check_join(satom_stream *stream, input left, input right, uint32_t keys, int first,
                       int width) {
    satom_pairs *pairs;
    uint64_t count, at = 0;
    const satom_column *a = left.columns + first, *b = right.columns + first;
    OK(satom_join_rows(stream, a, b, width, SATOM_JOIN_LEFT, &pairs, &count));
    int64_t *lefts = array_of(count, 8), *rights = array_of(count, 8);
    uint8_t *found = array_of(left.rows, 1);
    OK(satom_pairs_write(stream, pairs, lefts, rights));
    OK(satom_pairs_destroy(stream, pairs));
    OK(satom_isin(stream, a, b, width, found));
    uint32_t *matches = counts_of(right, keys);
    for (uint32_t row = 0; row < left.rows; ++row) {
        const uint32_t expected = matches[left.ids[row]];
        CHECK(found[row] == (expected != 0));
        for (uint32_t i = 0; i < expected + !expected; ++i, ++at) {
            CHECK(at < count && lefts[at] == row && (i == 0 || rights[at - 1] < rights[at]));
            CHECK(expected ? right.ids[rights[at]] == left.ids[row] : rights[at] == -1);
        }
    }
    CHECK(at == count);
    free(lefts), free(rights), free(found), free(matches);
}

/* Each limit stops a call at another allocation, and nothing may leak. */
static void check_limits(satom_stream *stream) {
    const input from = new_input(100, 30, 1);
    int refusals = 0;
    for (uint64_t limit = 0; limit < 10000; limit += 50) {
        satom_groups *groups;
        satom_pairs *pairs;
        uint64_t count;
        OK(satom_stream_set_scratch_limit(stream, limit));
        refusals += satom_unique(stream, from.columns, 2, SATOM_UNIQUE_SORTED, &groups, &count) ==
                    SATOM_OUT_OF_MEMORY;
        satom_join_rows(stream, from.columns, from.columns, 2, SATOM_JOIN_INNER, &pairs, &count);
        OK(satom_groups_destroy(stream, groups));
        OK(satom_pairs_destroy(stream, pairs));
    }
    CHECK(0 < refusals && refusals < 200);
    free_input(from);
}

int main(void) {
    satom_device *cpu;
    satom_stream *stream;
    OK(satom_device_open("cpu", &cpu));
    OK(satom_stream_create(cpu, &stream));
    OK(satom_stream_set_threads(stream, 4));
    const struct {
        uint32_t rows, keys, left_rows;
    } cases[] = {{0, 1, 3}, {1, 1, 0}, {ROWS, 3, 4}, {ROWS, 9000, 9000}, {ROWS, 4 * ROWS, ROWS}};
    for (unsigned i = 0; i < LENGTH(cases); ++i) {
        const uint32_t keys = cases[i].keys;
        const input right = new_input(cases[i].rows, keys, i);
        const input left = new_input(cases[i].left_rows, keys, ~i);
        for (int shape = 0; shape < 3; ++shape) {
            const int first = shape == 1, width = 1 + (shape == 2);
            check_unique(stream, right, keys, first, width, (i + shape) % 2 * SATOM_UNIQUE_SORTED);
            check_join(stream, left, right, keys, first, width);
        }
        free_input(left), free_input(right);
    }
    check_limits(stream);
    satom_stream_destroy(stream);
    puts("all results match");
}
