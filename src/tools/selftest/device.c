#include "device.h"

#include "divergence/divergence.h"
#include "runtime/cuda/driver.h"
#include "values/values.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const struct litmus_limit CPU_LIMIT = {.instances = 1000000, .seconds = 0.1};
static const struct litmus_limit GPU_LIMIT = {.instances = 100000000, .seconds = 0.3};

static struct outcome *begin(struct section *section, const char *name) {
    struct outcome *outcome = &section->tests[section->count++];
    snprintf(outcome->name, sizeof outcome->name, "%s", name);
    outcome->verdict = FAILED;
    alarm(PATIENCE_SECONDS);
    return outcome;
}

/* A failure of the device itself is passed on, as it would fail every later test too. */
static satom_status end(struct outcome *outcome, satom_status status, enum verdict verdict) {
    if (status != SATOM_OK)
        complain(&outcome->detail, "%s", satom_error_message());
    outcome->verdict = status == SATOM_OK            ? verdict
                       : status == SATOM_UNAVAILABLE ? SKIPPED
                                                     : FAILED;
    return status == SATOM_UNAVAILABLE ? SATOM_OK : status;
}

static satom_status test_values(const struct suite *suite, struct section *section) {
    for (int test = 0; suite->title(test); ++test) {
        struct outcome *outcome = begin(section, suite->title(test));
        struct complaint complaint = {""};
        const satom_status status = suite->run(&suite->kernels, test, &complaint);
        if (status == SATOM_OK)
            outcome->detail = complaint;
        TRY(end(outcome, status, *complaint.text ? FAILED : PASSED));
    }
    return SATOM_OK;
}

static satom_status test_ordering(const struct litmus_suite *suite, struct litmus_limit limit,
                                  struct section *section) {
    for (int test = 0; test < suite->tests; ++test) {
        struct outcome *outcome = begin(section, suite->name(test));
        const satom_status status = litmus_run(suite, test, limit, &outcome->counts);
        const struct litmus_count ordered = outcome->counts.ordered;
        if (ordered.weak != 0)
            complain(&outcome->detail,
                     "the forbidden outcome appeared in %" PRIu64 " of %" PRIu64 " instances",
                     ordered.weak, ordered.instances);
        else if (ordered.stalled || outcome->counts.twin.stalled)
            complain(&outcome->detail, "it stalled");
        TRY(end(outcome, status, litmus_verdict(&outcome->counts)));
    }
    return SATOM_OK;
}

/* Leaves the model as it is where Linux names none, as on most aarch64 machines. */
static void read_cpu_model(char model[NAME_BYTES]) {
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file) && sscanf(line, "model name : %127[^\n]", model) != 1) {
    }
    fclose(file);
}

static satom_status test_cpu(struct device_report *report) {
    read_cpu_model(report->model);
    report->processors = (int)sysconf(_SC_NPROCESSORS_ONLN);
    const struct suite values = cpu_value_suite();
    TRY(test_values(&values, &report->values));
    const struct litmus_suite litmus = litmus_cpu_suite();
    return test_ordering(&litmus, CPU_LIMIT, &report->litmus);
}

static satom_status test_gpu(satom_stream *stream, struct device_report *report) {
    struct suite values, divergence;
    struct litmus_suite litmus;
    TRY(CUDA(cuDriverGetVersion, &report->driver_version));
    TRY(gpu_value_suite(stream, &values, &report->compiled_for_sm));
    alarm(PATIENCE_SECONDS);
    TRY(divergence_suite(stream, &divergence));
    TRY(litmus_gpu_suite(stream, &litmus));
    TRY(test_values(&values, &report->values));
    TRY(test_values(&divergence, &report->divergence));
    return test_ordering(&litmus, GPU_LIMIT, &report->litmus);
}

satom_status test_device(struct device_report *report) {
    satom_device *device;
    satom_device_info info = {.size = sizeof info};
    TRY(satom_device_open(report->name, &device));
    TRY(satom_device_describe(device, &info));
    snprintf(report->name, sizeof report->name, "%s", info.name);
    snprintf(report->model, sizeof report->model, "%s", info.model);
    report->processors = info.processors;
    report->sm = info.sm;
    if (info.cuda_ordinal < 0)
        return test_cpu(report);

    satom_stream *stream;
    TRY(satom_stream_create(device, &stream));
    const satom_status status = test_gpu(stream, report);
    satom_stream_destroy(stream);
    return status;
}
