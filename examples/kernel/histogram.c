/* example-kernel [DEVICE]: counts bytes with a kernel that it defines, and checks the counts. */
#include "../bulk/example.h"
#include "count_bytes.h"

#include <satom/kernel.h>

#include <string.h>

enum { LENGTH = 1000003 };

int main(int argc, char **argv) {
    static uint8_t bytes[LENGTH];
    uint64_t counts[256] = {0}, expected[256] = {0};
    const uint64_t length = LENGTH;
    for (uint64_t i = 0; i < length; ++i)
        ++expected[bytes[i] = (uint8_t)(i * i % 1009)];

    satom_stream *stream = open_stream(argc, argv);
    satom_kernel_set *kernels;
    check(satom_kernel_set_create(satom_stream_device(stream), &kernels));
    check(satom_kernel_define(kernels, "count_bytes", count_bytes_source, NULL));

    /* A mistake costs nothing: the kernel above is still there. */
    if (satom_kernel_define(kernels, "count_bytes", "SATOM_KERNEL void count_bytes(", NULL))
        puts("the broken redefinition was refused");

    uint8_t *device_bytes = upload(stream, bytes, sizeof bytes);
    uint64_t *device_counts = upload(stream, counts, sizeof counts);
    const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(64, 128);
    const satom_argument arguments[] = {SATOM_POINTER_ARGUMENT(SATOM_U8, device_bytes),
                                        SATOM_VALUE_ARGUMENT(SATOM_U64, &length),
                                        SATOM_POINTER_ARGUMENT(SATOM_U64, device_counts)};
    check(satom_kernel_launch(kernels, "count_bytes", stream, &shape, arguments, 3));
    check(satom_copy(stream, counts, device_counts, sizeof counts));
    check(satom_stream_wait(stream));
    const int wrong = memcmp(counts, expected, sizeof counts) != 0;
    puts(wrong ? "the counts are wrong" : "the counts match a serial loop's");

    satom_kernel_set_destroy(kernels);
    release(stream, device_bytes);
    release(stream, device_counts);
    satom_stream_destroy(stream);
    return wrong;
}
