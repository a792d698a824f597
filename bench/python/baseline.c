/* python-baseline DEVICE KERNEL_SOURCE: the host's microseconds for each C call that overhead.py
 * makes from Python, on the same data and by the same method. Everything a call needs is made
 * beforehand. */
#define _POSIX_C_SOURCE 200809L

#include <satom/histogram.h>
#include <satom/hll.h>
#include <satom/kernel.h>
#include <satom/map.h>
#include <satom/scatter.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ITEMS = 256, BINS = 100, BATCH = 20, BATCHES = 201 };

static satom_stream *stream;
static satom_bins *bins;
static satom_hll *sketch;
static satom_map *map;
static satom_kernel_set *kernels;
static void *keys, *values, *counts, *sums, *found;

static void check(satom_status status) {
    if (status == SATOM_OK)
        return;
    fprintf(stderr, "%s\n", satom_error_message());
    exit(1);
}

static satom_status histogram(void) {
    return satom_histogram(stream, bins, values, ITEMS, counts, 0);
}

/* The wait is how C, too, learns of a bad index. */
static satom_status scatter(void) {
    const satom_scatter_request request = {.size = sizeof request,
                                           .type = SATOM_F32,
                                           .index_type = SATOM_I64,
                                           .width = 1,
                                           .cells = ITEMS,
                                           .out = sums,
                                           .count = ITEMS,
                                           .index = keys,
                                           .values = values};
    check(satom_scatter(stream, &request));
    return satom_stream_wait(stream);
}

static satom_status add(void) {
    return satom_hll_add(stream, sketch, SATOM_I64, keys, ITEMS);
}

static satom_status apply(void) {
    return satom_map_apply(stream, map, SATOM_OP_ADD, keys, values, ITEMS);
}

static satom_status find(void) {
    return satom_map_find(stream, map, keys, ITEMS, sums, found);
}

static satom_status launch(void) {
    const float factor = 2;
    const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(1, ITEMS);
    const satom_argument arguments[] = {SATOM_POINTER_ARGUMENT(SATOM_F32, sums),
                                        SATOM_POINTER_ARGUMENT(SATOM_F32, values),
                                        SATOM_VALUE_ARGUMENT(SATOM_F32, &factor)};
    return satom_kernel_launch(kernels, "scale", stream, &shape, arguments, 3);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int by_value(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const char *name, satom_status (*call)(void)) {
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; ++batch) {
        check(satom_stream_wait(stream));
        const double start = microseconds();
        for (int i = 0; i < BATCH; ++i)
            check(call());
        times[batch] = (microseconds() - start) / BATCH;
    }
    qsort(times, BATCHES, sizeof *times, by_value);
    printf("%s %f\n", name, times[BATCHES / 2]);
}

static void *array_of(satom_device *device, const void *contents, uint64_t bytes) {
    void *array;
    check(satom_buffer_alloc(device, bytes, &array));
    check(contents ? satom_copy(stream, array, contents, bytes)
                   : satom_fill(stream, array, 0, bytes));
    return array;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: python-baseline DEVICE KERNEL_SOURCE\n", stderr);
        return 2;
    }
    satom_device *device;
    check(satom_device_open(argv[1], &device));
    check(satom_stream_wrap(device, NULL, &stream));

    int64_t host_keys[ITEMS];
    float host_values[ITEMS];
    for (int i = 0; i < ITEMS; ++i)
        host_keys[i] = i, host_values[i] = (float)i;
    keys = array_of(device, host_keys, sizeof host_keys);
    values = array_of(device, host_values, sizeof host_values);
    counts = array_of(device, NULL, BINS * sizeof(uint64_t));
    sums = array_of(device, NULL, sizeof host_values);
    found = array_of(device, NULL, ITEMS);

    const satom_map_options options = {.size = sizeof options,
                                       .key_type = SATOM_I64,
                                       .value_type = SATOM_F32,
                                       .capacity = 1 << 21};
    check(satom_bins_even(stream, SATOM_F32, BINS, satom_signed(0), satom_signed(ITEMS), &bins));
    check(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &sketch));
    check(satom_map_create(stream, &options, &map));
    report("histogram", histogram);
    report("scatter", scatter);
    report("HyperLogLog.add", add);
    report("Map.apply", apply);
    report("Map.find", find);

    check(satom_kernel_set_create(device, &kernels));
    if (satom_kernel_define(kernels, "scale", argv[2], NULL) == SATOM_OK)
        report("Kernel", launch);
    else
        fprintf(stderr, "Kernel was left out: %s\n", satom_error_message());
    return 0;
}
