/* The C calls that overhead.py sets beside Python's, on the same data. Everything that they need is
 * made beforehand, results included. */
#include <satom/histogram.h>
#include <satom/hll.h>
#include <satom/kernel.h>
#include <satom/map.h>
#include <satom/scatter.h>

enum { ITEMS = 256, BINS = 100 };

static satom_stream *stream;
static satom_bins *bins;
static satom_hll *sketch;
static satom_map *map;
static satom_kernel_set *kernels;
static void *keys, *values, *counts, *sums, *found;

/* Each exported function gives null, or the message of its first failure. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) != SATOM_OK)                                                                    \
            return satom_error_message();                                                          \
    } while (0)

#define REPEATED(name, call)                                                                       \
    SATOM_API const char *repeat_##name(int times) {                                               \
        while (times-- > 0)                                                                        \
            TRY(call);                                                                             \
        return NULL;                                                                               \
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
    const satom_status status = satom_scatter(stream, &request);
    return status == SATOM_OK ? satom_stream_wait(stream) : status;
}

static satom_status launch(void) {
    const float factor = 2;
    const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(1, ITEMS);
    const satom_argument arguments[] = {SATOM_POINTER_ARGUMENT(SATOM_F32, sums),
                                        SATOM_POINTER_ARGUMENT(SATOM_F32, values),
                                        SATOM_VALUE_ARGUMENT(SATOM_F32, &factor)};
    return satom_kernel_launch(kernels, "scale", stream, &shape, arguments, 3);
}

REPEATED(histogram, satom_histogram(stream, bins, values, ITEMS, counts, 0))
REPEATED(scatter, scatter())
REPEATED(add, satom_hll_add(stream, sketch, SATOM_I64, keys, ITEMS))
REPEATED(apply, satom_map_apply(stream, map, SATOM_OP_ADD, keys, values, ITEMS))
REPEATED(find, satom_map_find(stream, map, keys, ITEMS, sums, found))
REPEATED(kernel, launch())
REPEATED(wait, satom_stream_wait(stream))

SATOM_API const char *prepare(const char *device_name) {
    int64_t host_keys[ITEMS];
    float host_values[ITEMS];
    for (int i = 0; i < ITEMS; ++i)
        host_keys[i] = i, host_values[i] = (float)i;

    satom_device *device;
    TRY(satom_device_open(device_name, &device));
    TRY(satom_stream_wrap(device, NULL, &stream));
    void **arrays[] = {&keys, &values, &counts, &sums, &found};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; ++i) {
        TRY(satom_buffer_alloc(device, sizeof host_keys, arrays[i]));
        TRY(satom_fill(stream, *arrays[i], 0, sizeof host_keys));
    }
    TRY(satom_copy(stream, keys, host_keys, sizeof host_keys));
    TRY(satom_copy(stream, values, host_values, sizeof host_values));

    const satom_map_options options = {.size = sizeof options,
                                       .key_type = SATOM_I64,
                                       .value_type = SATOM_F32,
                                       .capacity = 1 << 21};
    TRY(satom_bins_even(stream, SATOM_F32, BINS, satom_signed(0), satom_signed(ITEMS), &bins));
    TRY(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &sketch));
    TRY(satom_map_create(stream, &options, &map));
    TRY(satom_map_insert(stream, map, keys, values, ITEMS, NULL));
    TRY(satom_kernel_set_create(device, &kernels));
    return NULL;
}

SATOM_API const char *define_kernel(const char *source) {
    TRY(satom_kernel_define(kernels, "scale", source, NULL));
    return NULL;
}
