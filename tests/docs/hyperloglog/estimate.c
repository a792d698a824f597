#include "example.h"

#include <satom/hll.h>

#include <assert.h>
#include <math.h>

int main(int argc, char **argv) {
    satom_stream *stream = open_stream(argc, argv);
    const int64_t ids[] = {7, 8, 7};
    const int32_t offsets[] = {0, 3, 6, 9};
    const char bytes[] = "onetwoone";
    const uint64_t count = 3, string_count = 3, byte_count = 9;
    /* sample: satom_hll_create */
    assert(round(estimate) == 4);
}
