/* example-distinct [DEVICE]: estimates the distinct ids of two overlapping batches. */
#include "example.h"

#include <satom/hll.h>

#include <math.h>

enum { BATCH = 60000 };

static satom_hll *sketch_of_ids(satom_stream *stream, int64_t first) {
    static int64_t ids[BATCH];
    for (int i = 0; i < BATCH; ++i)
        ids[i] = first + i;
    const int64_t *device_ids = upload(stream, ids, sizeof ids);

    satom_hll *sketch;
    check(satom_hll_create(stream, SATOM_HLL_DATASKETCHES, 14, &sketch));
    check(satom_hll_add(stream, sketch, SATOM_I64, device_ids, BATCH));
    release(stream, device_ids);
    return sketch;
}

int main(int argc, char **argv) {
    satom_stream *stream = open_stream(argc, argv);
    satom_hll *monday = sketch_of_ids(stream, 0), *tuesday = sketch_of_ids(stream, 40000);

    double estimate;
    check(satom_hll_merge(stream, monday, tuesday));
    check(satom_hll_estimate(stream, monday, &estimate));

    /* DataSketches and Spark read these bytes. */
    static char saved[1 << 15];
    check(satom_hll_save(stream, monday, saved, sizeof saved));
    printf("about %.0f of 100000, saved in %d bytes\n", round(estimate / 1000) * 1000,
           (int)satom_hll_saved_size(monday));

    check(satom_hll_destroy(stream, monday));
    check(satom_hll_destroy(stream, tuesday));
    satom_stream_destroy(stream);
    return 0;
}
