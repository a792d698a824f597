/* A merge sort of rows by their keys, which all differ. A radix sort would need a pass for each
 * byte of the longest key.
 *
 * A pass merges pairs of runs. Any part of its output can be made alone, by finding where that
 * part begins in each run: Odeh, Green, Mwassi, Shmueli and Birk's merge path. */
#ifndef SATOM_KEYS_SORT_H
#define SATOM_KEYS_SORT_H

#include "key.h"

typedef struct sort_record {
    SATOM_ALIGNED(16) uint64_t prefix;
    uint64_t row;
} sort_record;

typedef struct merge_pass {
    key_columns keys;
    sort_record *from, *to;
    uint64_t count;
    uint64_t run, grain; /* powers of two */
} merge_pass;

SATOM_INLINE bool precedes(const merge_pass *pass, sort_record a, sort_record b) {
    if (a.prefix != b.prefix)
        return a.prefix < b.prefix;
    return compare_keys(&pass->keys, a.row, &pass->keys, b.row) < 0;
}

/* The output from `begin` to `end` comes from one pair of runs. */
SATOM_INLINE void merge_part(const merge_pass *pass, uint64_t begin, uint64_t end) {
    const sort_record *from = pass->from;
    const uint64_t first = begin & ~(2 * pass->run - 1), done = begin - first;
    const uint64_t middle = LESSER(first + pass->run, pass->count);
    const uint64_t last = LESSER(middle + pass->run, pass->count);

    uint64_t a = first + done - LESSER(done, last - middle);
    for (uint64_t most = LESSER(begin, middle); a < most;) {
        const uint64_t tried = a + (most - a) / 2;
        if (precedes(pass, from[tried], from[middle + (begin - tried) - 1]))
            a = tried + 1;
        else
            most = tried;
    }
    for (uint64_t b = middle + (begin - a); begin < end; ++begin) {
        const bool takes_a = b == last || (a < middle && precedes(pass, from[a], from[b]));
        pass->to[begin] = from[takes_a ? a : b];
        a += takes_a;
        b += !takes_a;
    }
}

SATOM_INLINE void merge_runs(const merge_pass *pass, uint64_t item) {
    const uint64_t end = LESSER((item + 1) * pass->grain, pass->count);
    for (uint64_t at = item * pass->grain; at < end; at += 2 * pass->run)
        merge_part(pass, at, LESSER(at + 2 * pass->run, end));
}

#endif
