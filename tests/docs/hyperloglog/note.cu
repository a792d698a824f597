#include "example.h"

#include <satom/hll.h>

/* sample: __global__ void note */

int main() {
    satom_device *device;
    satom_stream *stream;
    satom_hll *sketch;
    satom_hll_view view;
    check(satom_device_open("cuda:0", &device));
    check(satom_stream_wrap(device, nullptr, &stream));
    check(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &sketch));
    check(satom_hll_get_view(sketch, &view));

    const int64_t ids[] = {7, 8, 7, 9};
    note<<<1, 4>>>(static_cast<int64_t *>(upload(stream, ids, sizeof ids)), view);
    double estimate;
    check(satom_hll_estimate(stream, sketch, &estimate));
    return round(estimate) != 3;
}
