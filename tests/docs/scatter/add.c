#include "example.h"

#include <satom/scatter.h>

#include <assert.h>

int main(int argc, char **argv) {
    satom_stream *stream = open_stream(argc, argv);
    const int64_t index[] = {1, 0, 1};
    const float values[] = {1, 2, 4};
    const uint64_t cells = 2, count = 3;
    float sums[] = {10, 20};
    /* sample: satom_scatter_request */
    assert(sums[0] == 12 && sums[1] == 25);
}
