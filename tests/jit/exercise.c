/* kernel-exercise DEVICE [--runs-nothing]: threads launch one kernel while others redefine it, well
 * and badly. Every launch must run one whole definition. */
#include "../../examples/bulk/example.h"

#include <satom/atomic.h>
#include <satom/kernel.h>

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <threads.h>

enum { LAUNCHERS = 3, DEFINERS = 2, DEFINITIONS = 40, THREADS = 64 };

/* The two definitions add 1 and 2^32, so a cell counts the launches of each. */
static const char *const sources[] = {
    "typedef struct { unsigned long step; } steps;\n"
    "SATOM_KERNEL void add(SATOM_GLOBAL_PTR(unsigned long) x, steps by) {\n"
    "    x[satom_global_index(0)] += by.step;\n"
    "}\n",
    "typedef struct { unsigned long step; } steps;\n"
    "SATOM_KERNEL void add(SATOM_GLOBAL_PTR(unsigned long) x, steps by) {\n"
    "    x[satom_global_index(0)] += by.step << 32;\n"
    "}\n"};

static satom_device *device;
static satom_kernel_set *kernels;
static int definers_left = DEFINERS;
static bool runs_nothing;

/* The compilers keep what they allocate once. */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libnvrtc\nleak:libpocl\nleak:libLLVM\nleak:libclang\n";
}

static void expect(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

static void *launch_often(void *unused) {
    const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(2, THREADS / 2);
    const struct {
        uint64_t step;
    } by = {1};
    uint64_t cells[THREADS] = {0}, launches = 0;
    satom_stream *stream;
    check(satom_stream_create(device, &stream));
    uint64_t *buffer = upload(stream, cells, sizeof cells);
    const satom_argument arguments[] = {SATOM_POINTER_ARGUMENT(SATOM_U64, buffer),
                                        SATOM_STRUCT_ARGUMENT(&by)};
    do {
        check(satom_kernel_launch(kernels, "add", stream, &shape, arguments, 2));
        if (++launches % 16 == 0)
            thrd_sleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    } while (satom_load(&definers_left, SATOM_RELAXED, SATOM_DEVICE) > 0);
    check(satom_copy(stream, cells, buffer, sizeof cells));
    check(satom_stream_wait(stream));
    for (int i = 0; i < THREADS && !runs_nothing; ++i)
        expect(cells[i] == cells[0] && (cells[i] >> 32) + (uint32_t)cells[i] == launches,
               "a launch was lost or torn");
    release(stream, buffer);
    satom_stream_destroy(stream);
    return unused;
}

static void *define_often(void *name) {
    const satom_kernel_options options = {.size = sizeof options, .file_name = name};
    expect(satom_kernel_define(kernels, "add", "#error", &options) == SATOM_COMPILE_ERROR &&
               strstr(satom_kernel_diagnostics(), name),
           "the diagnostics are not this thread's");
    for (int i = 0; i < DEFINITIONS; ++i)
        check(satom_kernel_define(kernels, "add", sources[i % 2], NULL));
    satom_store_sub(&definers_left, 1, SATOM_RELAXED, SATOM_DEVICE);
    return NULL;
}

int main(int argc, char **argv) {
    static char *const names[DEFINERS] = {"first.c", "second.c"};
    pthread_t threads[LAUNCHERS + DEFINERS];
    runs_nothing = argc > 2;
    check(satom_device_open(argv[1], &device));
    check(satom_kernel_set_create(device, &kernels));
    check(satom_kernel_define(kernels, "add", sources[0], NULL));
    for (int i = 0; i < LAUNCHERS + DEFINERS; ++i)
        pthread_create(&threads[i], NULL, i < DEFINERS ? define_often : launch_often,
                       i < DEFINERS ? names[i] : NULL);
    for (int i = 0; i < LAUNCHERS + DEFINERS; ++i)
        pthread_join(threads[i], NULL);
    satom_kernel_set_destroy(kernels);
    puts("every launch ran one definition");
    return 0;
}
