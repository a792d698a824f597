/* bench-jit define TARGET | launch DEVICE: how long it takes to define a kernel, or to launch one.
 * TARGET is a device or an sm's number. The cache folder must start empty. */
#define _GNU_SOURCE
#include "../../examples/kernel/count_bytes.h"
#include "../harness/rows.h"
#include "runtime/cuda/driver.h"
#include "runtime/symbols.h"

#include <satom/kernel.h>

enum { RUNS = 5, BATCHES = 201, BATCH = 200, MOST_POINTERS = 8 };

static const struct {
    const char *label, *name, *source;
    bool for_cpu;
} subjects[] = {
    {"scale an array", "scale",
     "SATOM_KERNEL void scale(SATOM_GLOBAL_PTR(float) x, float factor) {\n"
     "    x[satom_global_index(0)] *= factor;\n"
     "}\n",
     true},
    {"one seq_cst add", "bump",
     "#include <satom/atomic.h>\n"
     "SATOM_KERNEL void bump(SATOM_GLOBAL_PTR(int) x) {\n"
     "    satom_fetch_add(x, 1, SATOM_SEQ_CST, SATOM_DEVICE);\n"
     "}\n",
     true},
    {"shared-memory histogram", "count_bytes", count_bytes_source, true},
    {"add to a HyperLogLog", "sketch",
     "#include <satom/hll.h>\n"
     "__global__ void sketch(satom_hll_view view, const long *items) {\n"
     "    satom_hll_add_item(view, SATOM_I64, &items[satom_global_index(0)]);\n"
     "}\n",
     false},
    {"look up in a map", "look_up",
     "#include <satom/map.h>\n"
     "__global__ void look_up(satom_map_view view, const int *keys, int *values) {\n"
     "    const unsigned long i = satom_global_index(0);\n"
     "    satom_map_find_item(view, &keys[i], &values[i]);\n"
     "}\n",
     false},
    {"insert into a map", "insert",
     "#include <satom/map.h>\n"
     "__global__ void insert(satom_map_view view, const int *keys, const int *values) {\n"
     "    const unsigned long i = satom_global_index(0);\n"
     "    satom_map_insert_item(view, &keys[i], &values[i]);\n"
     "}\n",
     false},
};

static void check(satom_status status) {
    if (status != SATOM_OK) {
        fprintf(stderr, "%s\n", satom_error_message());
        exit(status == SATOM_UNAVAILABLE ? LEFT_OUT : 1);
    }
}

static double seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

/* Each run has code of its own, so that no compiler's cache can have seen it. */
static double time_definition(satom_kernel_set *set, const char *name, const char *source, int run,
                              int from_cache) {
    char unique[4096];
    satom_kernel_info info = {.size = sizeof info};
    snprintf(unique, sizeof unique, "%stypedef int run_%d;\n", source, run);
    const double start = seconds();
    check(satom_kernel_define(set, name, unique, NULL));
    const double taken = seconds() - start;
    check(satom_kernel_describe(set, name, &info));
    if (info.from_cache != from_cache) {
        fprintf(stderr, "the cache folder must be empty and writable\n");
        exit(1);
    }
    return 1e3 * taken;
}

static void time_definitions(satom_kernel_set *set, bool on_cpu) {
    const char *empty = "SATOM_KERNEL void empty(void) {}\n";
    const double loading = time_definition(set, "empty", empty, 0, 0);
    print_row("an empty kernel, loading the compiler", "compiled", &loading, 1);
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; ++i) {
        if (on_cpu && !subjects[i].for_cpu)
            continue;
        for (int cached = 0; cached < 2; ++cached) {
            double times[RUNS];
            for (int run = 0; run < RUNS; ++run)
                times[run] =
                    time_definition(set, subjects[i].name, subjects[i].source, run, cached);
            print_row(subjects[i].label, cached ? "from the cache" : "compiled",
                      &(double){median(times, RUNS)}, 1);
        }
    }
}

#define CUDA_SYMBOL(name, suffix, ...) {#name suffix, offsetof(cuda_driver, name)},
static const symbol symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};
static cuda_driver driver;

static void check_driver(int result) {
    if (result != 0) {
        fprintf(stderr, "the driver gave error %d\n", result);
        exit(1);
    }
}

static void start_driver(const satom_stream *stream) {
    void *context;
    check_driver(bind_symbols(dlopen("libcuda.so.1", RTLD_NOW), symbols,
                              sizeof symbols / sizeof *symbols, &driver) != NULL);
    check_driver(driver.cuStreamGetCtx(satom_stream_native(stream), &context));
    check_driver(driver.cuCtxPushCurrent(context));
}

/* Writes an empty kernel with that many parameters, each a prefix and a number. */
static void write_kernel(char source[1024], const char *start, const char *prefix, int count) {
    int length = sprintf(source, "%s(", start);
    for (int i = 0; i < count; ++i)
        length += sprintf(source + length, "%s%s%d", i ? ", " : "", prefix, i);
    sprintf(source + length, ") { }\n");
}

/* Batches take turns, and are short enough that the driver's queue never fills. */
static void time_launches(satom_kernel_set *set, satom_stream *stream, int pointers) {
    const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(1, 32);
    satom_argument arguments[MOST_POINTERS];
    void *buffers[MOST_POINTERS], *addresses[MOST_POINTERS], *module, *function;
    for (int i = 0; i < pointers; ++i) {
        check(satom_buffer_alloc(satom_stream_device(stream), 1024, &buffers[i]));
        arguments[i] = (satom_argument)SATOM_POINTER_ARGUMENT(SATOM_F32, buffers[i]);
        addresses[i] = (void *)&buffers[i];
    }
    char source[1024];
    write_kernel(source, "__global__ void idle", "float *p", pointers);
    check(satom_kernel_define(set, "idle", source, NULL));
    write_kernel(source, ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry idle",
                 ".param .u64 p", pointers);
    check_driver(driver.cuModuleLoadData(&module, source));
    check_driver(driver.cuModuleGetFunction(&function, module, "idle"));

    void *native = satom_stream_native(stream);
    double times[2][BATCHES];
    for (int turn = 0; turn < 2 * BATCHES; ++turn) {
        const double start = seconds();
        for (int i = 0; i < BATCH; ++i)
            if (turn % 2)
                check(
                    satom_kernel_launch(set, "idle", stream, &shape, arguments, (size_t)pointers));
            else
                check_driver(
                    driver.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, native, addresses, NULL));
        times[turn % 2][turn / 2] = 1e6 * (seconds() - start) / BATCH;
        check(satom_stream_wait(stream));
    }
    char name[32];
    snprintf(name, sizeof name, "%d pointer%s", pointers, pointers > 1 ? "s" : "");
    print_row(name, "", (double[]){median(times[1], BATCHES), median(times[0], BATCHES)}, 2);
    for (int i = 0; i < pointers; ++i)
        check(satom_buffer_free(satom_stream_device(stream), buffers[i]));
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const bool defines = strcmp(argv[1], "define") == 0;
    const int sm = (int)strtol(argv[2], NULL, 10);
    const bool on_cpu = strcmp(argv[2], "cpu") == 0;
    if (!defines)
        start_table("Launching a kernel", "µs", "satom\tcuLaunchKernel");
    else
        start_table(sm       ? "Defining a kernel with no GPU"
                    : on_cpu ? "Defining a kernel on the CPU"
                             : "Defining a kernel on a GPU",
                    "ms", "satom");
    if (!is_wanted(""))
        return 0;

    satom_device *device;
    satom_stream *stream = NULL;
    satom_kernel_set *set;
    if (sm) {
        check(satom_kernel_set_create_for_sm(sm, &set));
    } else {
        check(satom_device_open(argv[2], &device));
        check(satom_stream_create(device, &stream));
        check(satom_kernel_set_create(device, &set));
    }
    if (defines) {
        time_definitions(set, on_cpu);
    } else {
        start_driver(stream);
        time_launches(set, stream, 1);
        time_launches(set, stream, 3);
        time_launches(set, stream, MOST_POINTERS);
    }
    satom_kernel_set_destroy(set);
    satom_stream_destroy(stream);
    return 0;
}
