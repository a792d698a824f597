/* example-words FILE [DEVICE]: prints a text's most frequent words, and how many distinct ones it
 * has, both exactly and as HyperLogLog estimates it. A word's key is a hash of its bytes. */
#include "words.h"
#include "../bulk/example.h"

#include <satom/hll.h>
#include <satom/map.h>

#include <inttypes.h>
#include <string.h>

enum { SHOWN = 10 };

typedef struct tally {
    uint64_t count;
    uint64_t word; /* any one of its places in the text */
} tally;

static word_list all;

static uint64_t length_of(uint64_t word) {
    return all.offsets[word + 1] - all.offsets[word];
}

/* FNV-1a. */
static uint64_t key_of(uint64_t word) {
    uint64_t hash = 0xcbf29ce484222325;
    for (uint64_t i = all.offsets[word]; i < all.offsets[word + 1]; ++i)
        hash = (hash ^ (uint8_t)all.text[i]) * 0x100000001b3;
    return hash;
}

static int compare_words(uint64_t a, uint64_t b) {
    const uint64_t first = length_of(a), second = length_of(b);
    const int order = memcmp(all.text + all.offsets[a], all.text + all.offsets[b],
                             first < second ? first : second);
    return order ? order : (first > second) - (first < second);
}

static int most_frequent_first(const void *left, const void *right) {
    const tally *a = left, *b = right;
    return a->count == b->count ? compare_words(a->word, b->word) : a->count > b->count ? -1 : 1;
}

static void *for_each_word(size_t bytes) {
    void *memory = calloc(all.count + 1, bytes);
    if (!memory) {
        fputs("there is no memory for so many words\n", stderr);
        exit(1);
    }
    return memory;
}

static satom_map *new_map(satom_stream *stream) {
    const satom_map_options options = {
        .size = sizeof options, .key_type = SATOM_U64, .value_type = SATOM_U64};
    satom_map *map;
    check(satom_map_create(stream, &options, &map));
    return map;
}

/* Gives the number of distinct words, and a tally for each. */
static uint64_t count_words(satom_stream *stream, tally *tallies) {
    const size_t count = all.count, bytes = count * sizeof(uint64_t);
    uint64_t *host = for_each_word(sizeof *host), distinct;
    for (size_t i = 0; i < count; ++i)
        host[i] = key_of(i);
    uint64_t *keys = upload(stream, host, bytes);
    for (size_t i = 0; i < count; ++i)
        host[i] = 1;
    uint64_t *values = upload(stream, host, bytes);

    satom_map *counts = new_map(stream), *places = new_map(stream);
    check(satom_map_apply(stream, counts, SATOM_OP_ADD, keys, values, count));

    /* One place for each key gives its spelling, and shows that no two words share a key. */
    for (size_t i = 0; i < count; ++i)
        host[i] = i;
    check(satom_copy(stream, values, host, bytes));
    check(satom_map_insert(stream, places, keys, values, count, NULL));
    check(satom_map_find(stream, places, keys, count, values, NULL));
    check(satom_copy(stream, host, values, bytes));
    for (size_t i = 0; i < count; ++i)
        if (compare_words(i, host[i]) != 0) {
            fprintf(stderr, "words %zu and %" PRIu64 " differ, but have one hash\n", i, host[i]);
            exit(1);
        }

    check(satom_map_entries(stream, counts, keys, values, count, &distinct));
    check(satom_copy(stream, host, values, distinct * sizeof *host));
    for (size_t i = 0; i < distinct; ++i)
        tallies[i].count = host[i];
    check(satom_map_find(stream, places, keys, distinct, values, NULL));
    check(satom_copy(stream, host, values, distinct * sizeof *host));
    for (size_t i = 0; i < distinct; ++i)
        tallies[i].word = host[i];

    check(satom_map_destroy(stream, counts));
    check(satom_map_destroy(stream, places));
    release(stream, keys);
    release(stream, values);
    free(host);
    return distinct;
}

static double estimate_distinct(satom_stream *stream) {
    const uint64_t text_bytes = all.offsets[all.count];
    const char *text = upload(stream, all.text, text_bytes);
    const uint64_t *offsets = upload(stream, all.offsets, (all.count + 1) * sizeof *offsets);
    satom_hll *sketch;
    double estimate;
    check(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &sketch));
    check(satom_hll_add_strings(stream, sketch, SATOM_U64, offsets, all.count, text, text_bytes));
    check(satom_hll_estimate(stream, sketch, &estimate));
    check(satom_hll_destroy(stream, sketch));
    release(stream, text);
    release(stream, offsets);
    return estimate;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: example-words FILE [DEVICE]\n", stderr);
        return 2;
    }
    satom_stream *stream = open_stream(argc - 1, argv + 1);
    all = read_words(argv[1]);
    tally *tallies = for_each_word(sizeof *tallies);
    const uint64_t distinct = count_words(stream, tallies);
    const double estimate = estimate_distinct(stream);

    qsort(tallies, distinct, sizeof *tallies, most_frequent_first);
    for (size_t i = 0; i < distinct && i < SHOWN; ++i) {
        printf("%8" PRIu64 " ", tallies[i].count);
        fwrite(all.text + all.offsets[tallies[i].word], 1, length_of(tallies[i].word), stdout);
        putchar('\n');
    }
    printf("%zu words, %" PRIu64 " distinct; HyperLogLog estimates %.0f (%+.1f%%)\n", all.count,
           distinct, estimate, distinct ? 100 * (estimate / (double)distinct - 1) : 0);

    free(tallies);
    free(all.text);
    free(all.offsets);
    satom_stream_destroy(stream);
    return 0;
}
