/* example-histogram [DEVICE]: counts floats into four bins from 0 to 8. */
#include "example.h"

#include <satom/histogram.h>

#include <math.h>

int main(int argc, char **argv) {
    const float samples[7] = {0, 1.5F, 2, 6.25F, 8, 9, NAN};
    uint64_t counts[4] = {0};

    satom_stream *stream = open_stream(argc, argv);
    float *device_samples = upload(stream, samples, sizeof samples);
    uint64_t *device_counts = upload(stream, counts, sizeof counts);

    satom_bins *bins;
    check(satom_bins_even(stream, SATOM_F32, 4, satom_real(0), satom_real(8), &bins));
    check(satom_histogram(stream, bins, device_samples, 7, device_counts, 0));
    check(satom_copy(stream, counts, device_counts, sizeof counts));
    check(satom_stream_wait(stream));
    for (int i = 0; i < 4; ++i)
        printf("[%d, %d%c: %d\n", 2 * i, 2 * i + 2, i < 3 ? ')' : ']', (int)counts[i]);

    check(satom_bins_destroy(stream, bins));
    release(stream, device_samples);
    release(stream, device_counts);
    satom_stream_destroy(stream);
    return 0;
}
