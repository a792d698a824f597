#include "selftest.h"

#include "clock.h"
#include "device.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Does the work in a child process, and complains if that does not end well. */
static bool isolated(void (*work)(void *), void *argument, struct complaint *complaint) {
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGALRM, SIG_DFL);
        alarm(PATIENCE_SECONDS);
        work(argument);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return complain(complaint, "cannot run a process: %s", strerror(errno));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return complain(complaint, "made no progress for %d seconds", PATIENCE_SECONDS);
    if (WIFSIGNALED(status))
        return complain(complaint, "ended by a signal: %s", strsignal(WTERMSIG(status)));
    return status == 0 || complain(complaint, "ended with status %d", WEXITSTATUS(status));
}

static struct device_report *add_device(struct report *report, const char *name) {
    struct device_report *device = &report->devices[report->count++];
    snprintf(device->name, sizeof device->name, "%s", name);
    return device;
}

static bool has_model(const struct report *report, const char *model) {
    for (int i = 0; i < report->count; ++i)
        if (strcmp(report->devices[i].model, model) == 0)
            return true;
    return false;
}

/* A GPU that cannot be described is added too, so that testing it gives the reason. */
static void add_gpus(void *report) {
    int gpus;
    satom_cuda_device_count(&gpus);
    for (int ordinal = 0; ordinal < gpus; ++ordinal) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "cuda:%d", ordinal);
        satom_device *gpu;
        satom_device_info info = {.size = sizeof info};
        if (satom_device_open(name, &gpu) != SATOM_OK ||
            satom_device_describe(gpu, &info) != SATOM_OK)
            add_device(report, name);
        else if (!has_model(report, info.model))
            snprintf(add_device(report, name)->model, NAME_BYTES, "%s", info.model);
    }
}

static void check_names(void *unchecked) {
    struct report *report = unchecked;
    satom_device *device;
    for (int i = 0; i < report->count && !*report->bad_name.text; ++i)
        if (satom_device_open(report->devices[i].name, &device) == SATOM_INVALID_ARGUMENT)
            complain(&report->bad_name, "%s", satom_error_message());
}

static void choose_devices(struct report *report, const char *const *names, int count) {
    struct complaint met_again_when_testing = {""};
    for (int i = 0; i < count; ++i)
        add_device(report, names[i]);
    if (count > 0) {
        isolated(check_names, report, &met_again_when_testing);
        return;
    }
    add_device(report, "cpu");
    isolated(add_gpus, report, &met_again_when_testing);
    if (report->count == 1)
        add_device(report, "cuda");
}

static void test_and_judge(void *device_report) {
    struct device_report *device = device_report;
    const satom_status status = test_device(device);
    if (status != SATOM_OK)
        complain(&device->error, "%s", satom_error_message());
    const int failures = count_verdicts(&device->values, FAILED) +
                         count_verdicts(&device->divergence, FAILED) +
                         count_verdicts(&device->litmus, FAILED);
    device->verdict = status == SATOM_UNAVAILABLE       ? SKIPPED
                      : status == SATOM_OK && !failures ? PASSED
                                                        : FAILED;
}

const struct report *run_selftest(const char *const *names, int count) {
    struct report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        return NULL;
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no child could be waited for */
    choose_devices(report, names, count);
    for (int i = 0; i < report->count && !*report->bad_name.text; ++i) {
        struct device_report *device = &report->devices[i];
        const double start = seconds_now();
        if (!isolated(test_and_judge, device, &device->error) ||
            (device->verdict == SKIPPED && count > 0))
            device->verdict = FAILED;
        device->seconds = seconds_now() - start;
    }
    return report;
}
