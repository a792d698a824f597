#include "example.h"

#include <satom/histogram.h>

#include <assert.h>

int main(int argc, char **argv) {
    satom_stream *stream = open_stream(argc, argv);
    const float samples[] = {0, 2, 3, 9}, more[] = {2, 8};
    const uint64_t sample_count = 4, more_count = 2;
    uint64_t counts[4] = {9, 9, 9, 9};
    /* sample: satom_bins_even */
    assert(counts[0] == 1 && counts[1] == 3 && counts[2] == 0 && counts[3] == 1);
}
