#include "divergence.h"

#include "../harness/divergence.h"
#include "runtime/status.h"
#include "sample.h"

enum { SEEDS = 4 };

extern const struct gpu_image satom_divergence_image;

#define QUOTED(name) #name
#define TEXT_OF(name) QUOTED(name)
#define ROW(op, type, form, order, scope, space, path, rival)                                      \
    {#op " " #type " (" #form ", " #order ", " #scope ", " #space ", " #path ")",                  \
     TEXT_OF(DIVERGENT_NAME(op, type, form, order, scope, space, path))},

static const struct {
    const char *title, *kernel;
} tests[] = {DIVERGENT_CASES(ROW){0}};

static const char *title(int test) {
    return tests[test].title;
}

static satom_status run(const struct gpu_module *kernels, int test, struct complaint *complaint) {
    struct test_case parsed;
    void *kernel;
    parse_case(tests[test].kernel, &parsed);
    TRY(gpu_find_kernel(kernels, tests[test].kernel, &kernel));
    for (uint64_t seed = 0; seed < SEEDS && !*complaint->text; ++seed)
        TRY(check_divergent(&parsed, kernels->stream, kernel, seed, complaint));
    return SATOM_OK;
}

satom_status divergence_suite(satom_stream *stream, struct suite *suite) {
    *suite = (struct suite){title, run, {0}};
    return gpu_load_module(stream, &satom_divergence_image, &suite->kernels);
}
