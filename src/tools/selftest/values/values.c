#include "values.h"

#include "../harness/gpu.h"
#include "../harness/scenarios.h"
#include "calls.h"
#include "runtime/status.h"

extern const struct gpu_image satom_values_image;

ALL_CASES

#undef CASE
#define ROW(name, title) {title, {#name, call_##name}},
#define NAMED_ROW(...) ROW(__VA_ARGS__)
#define CASE(op, type, form, order, scope, space)                                                  \
    NAMED_ROW(CASE_NAME(op, type, form, order, scope, space),                                      \
              #op " " #type " (" #form ", " #order ", " #scope ", " #space ")")

static const struct {
    const char *title;
    struct subject subject;
} tests[] = {ALL_CASES{0}};

static const char *title(int test) {
    return tests[test].title;
}

static satom_status run(const struct gpu_module *kernels, int test, struct complaint *complaint) {
    const struct subject *subject = &tests[test].subject;
    struct test_case parsed;
    parse_case(subject->name, &parsed);
    if (!kernels->stream) {
        const struct runner runner = cpu_runner(subject);
        check_scenarios(&parsed, &runner, complaint);
        return SATOM_OK;
    }
    void *kernel;
    const satom_status status = gpu_find_kernel(kernels, subject->name, &kernel);
    if (status == SATOM_UNAVAILABLE)
        return FAIL(status, "this target has no such 16-byte access");
    TRY(status);
    return check_on_gpu(&parsed, kernels->stream, kernel, complaint);
}

struct suite cpu_value_suite(void) {
    return (struct suite){title, run, {0}};
}

satom_status gpu_value_suite(satom_stream *stream, struct suite *suite, int *sm) {
    void *kernel;
    *suite = (struct suite){title, run, {0}};
    TRY(gpu_load_module(stream, &satom_values_image, &suite->kernels));
    TRY(gpu_find_kernel(&suite->kernels, tests[0].subject.name, &kernel));
    return gpu_kernel_sm(&suite->kernels, kernel, sm);
}
