/* Passes every struct that begins with its size. Each ends where a forbidden page begins, so a
 * library that reads or writes past `size` crashes. `program kernels` also needs OpenCL. */
#define _DEFAULT_SOURCE
#include "released.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, satom_error_message());     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define OK(call) CHECK((call) == SATOM_OK)
#define REFUSED(call, words)                                                                       \
    CHECK((call) == SATOM_INVALID_ARGUMENT && strstr(satom_error_message(), words))

/* A struct as it is, and one of `bytes` bytes, as an earlier or a later header would have it. */
#define WHOLE(type, ...) RESIZED(type, sizeof(type), __VA_ARGS__)
#define RESIZED(type, bytes, ...) ((type *)fenced(&(type){__VA_ARGS__}, sizeof(type), bytes))

static satom_device *cpu;
static satom_stream *stream;

static void *fenced(const void *members, size_t own_size, size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    char *copy = memcpy(pages + page - size, members, size < own_size ? size : own_size);
    return memcpy(copy, &size, sizeof size);
}

static void describe_device(void) {
    satom_device_info *info = WHOLE(satom_device_info, 0);
    OK(satom_device_describe(cpu, info));
    CHECK(info->size == sizeof *info && strcmp(info->name, "cpu") == 0 && info->memory_bytes > 0);

    info = RESIZED(satom_device_info, offsetof(satom_device_info, cuda_ordinal), 0);
    OK(satom_device_describe(cpu, info));
    CHECK(strcmp(info->name, "cpu") == 0);

    info = RESIZED(satom_device_info, sizeof *info + 256, 0);
    char *last = (char *)info + info->size - 1;
    *last = 1;
    OK(satom_device_describe(cpu, info));
    CHECK(info->size == sizeof *info + 256 && *last == 0);

    const size_t impossible[] = {0, sizeof(void *), sizeof *info + 1, (size_t)1 << 40};
    for (size_t i = 0; i < sizeof impossible / sizeof *impossible; ++i)
        REFUSED(satom_device_describe(cpu, &(satom_device_info){.size = impossible[i]}),
                "sizeof(satom_device_info)");
}

static void scatter(void) {
    const int32_t index[] = {1, 1}, values[] = {7, 5};
    int32_t out[2] = {0};
    OK(satom_scatter(stream,
                     WHOLE(satom_scatter_request, .op = SATOM_SCATTER_MAX, .type = SATOM_I32,
                           .index_type = SATOM_I32, .width = 1, .cells = 2, .out = out, .count = 2,
                           .index = index, .values = values)));
    CHECK(out[0] == 0 && out[1] == 7);
}

static satom_map_options *map_options(size_t size) {
    return RESIZED(satom_map_options, size, .key_type = SATOM_I32, .value_type = SATOM_F32,
                   .max_load = 0.5);
}

static double max_load_with(const satom_map_options *options) {
    satom_map *map;
    satom_map_info *info = WHOLE(satom_map_info, 0);
    OK(satom_map_create(stream, options, &map));
    OK(satom_map_describe(map, info));
    OK(satom_map_destroy(stream, map));
    CHECK(info->value_type == SATOM_F32 && info->flags == 0);
    return info->max_load;
}

static void make_maps(void) {
    CHECK(max_load_with(map_options(sizeof(satom_map_options))) == 0.5);
    CHECK(max_load_with(map_options(offsetof(satom_map_options, max_load))) == 0.8);

    satom_map_options *later = map_options(sizeof *later + 256);
    CHECK(max_load_with(later) == 0.5);
    ((char *)later)[later->size - 1] = 1;
    satom_map *map;
    REFUSED(satom_map_create(stream, later, &map), "satom_map_options sets members");
}

static void check_atomics(void) {
    satom_atomic_request *load = WHOLE(satom_atomic_request, .op = SATOM_OP_LOAD, .type = SATOM_I32,
                                       .order = SATOM_RELAXED, .scope = SATOM_DEVICE);
    OK(satom_kernel_check_atomic(NULL, load));
    load->order = SATOM_RELEASE;
    REFUSED(satom_kernel_check_atomic(NULL, load), "release");
}

static satom_lower_request *float_add(size_t size) {
    return RESIZED(satom_lower_request, size, .target = {90, 0}, .op = SATOM_OP_ADD,
                   .type = SATOM_F32, .order = SATOM_RELAXED, .scope = SATOM_DEVICE,
                   .space = SATOM_GLOBAL, .no_result = 1);
}

static void lower(void) {
    satom_lower_request *request = float_add(sizeof *request);
    satom_lower_plan *plan = WHOLE(satom_lower_plan, 0);
    CHECK(satom_lower_make_plan(request, plan, NULL) == SATOM_LOWER_OK);
    CHECK(plan->size == sizeof *plan && plan->method == SATOM_METHOD_NATIVE &&
          plan->target.sm == 90);

    char ptx[1024];
    const satom_lower_options *options = WHOLE(satom_lower_options, .address = "%rd7");
    CHECK(satom_lower_render(request, options, ptx, sizeof ptx, NULL, NULL) == SATOM_LOWER_OK);
    CHECK(strstr(ptx, "red.") && strstr(ptx, "%rd7"));

    request = float_add(offsetof(satom_lower_request, no_result));
    CHECK(satom_lower_render(request, options, ptx, sizeof ptx, NULL, NULL) == SATOM_LOWER_OK);
    CHECK(strstr(ptx, "atom."));

    satom_lower_error error;
    request = float_add(sizeof *request + 256);
    CHECK(satom_lower_make_plan(request, plan, &error) == SATOM_LOWER_OK);
    ((char *)request)[request->size - 1] = 1;
    CHECK(satom_lower_make_plan(request, plan, &error) == SATOM_LOWER_INVALID);
    CHECK(strstr(error.message, "satom_lower_request sets members"));
}

static void run_kernel(void) {
    static const char source[] = "SATOM_KERNEL void put(SATOM_GLOBAL_PTR(int) out) { *out = N; }";
    const char *const flag = "-DN=42";
    satom_kernel_set *set;
    OK(satom_kernel_set_create(cpu, &set));
    OK(satom_kernel_define(
        set, "put", source,
        WHOLE(satom_kernel_options, .flags = &flag, .flag_count = 1, .no_cache = 1)));

    satom_kernel_info *info = WHOLE(satom_kernel_info, 0);
    satom_parameter *parameter = WHOLE(satom_parameter, 0);
    OK(satom_kernel_describe(set, "put", info));
    OK(satom_kernel_parameter(set, "put", 0, parameter));
    CHECK(info->parameter_count == 1 && parameter->type == SATOM_I32 && parameter->bytes == 4);

    int32_t out = 0;
    const satom_argument argument = {SATOM_BY_POINTER, SATOM_I32, &out, 0};
    OK(satom_kernel_launch(set, "put", stream,
                           WHOLE(satom_launch_shape, .grid = {1, 1, 1}, .block = {1, 1, 1}),
                           &argument, 1));
    OK(satom_stream_wait(stream));
    CHECK(out == 42);
}

int main(int count, char **words) {
    OK(satom_device_open("cpu", &cpu));
    OK(satom_stream_create(cpu, &stream));
    describe_device();
    scatter();
    make_maps();
    check_atomics();
    lower();
    if (count > 1 && strcmp(words[1], "kernels") == 0)
        run_kernel();
    puts("ok");
    return 0;
}
