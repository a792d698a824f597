/* What a self-test found. It holds no pointers, as child processes fill it in. */
#ifndef SELFTEST_REPORT_H
#define SELFTEST_REPORT_H

#include "harness/case.h"
#include "litmus/litmus.h"

#include <stdio.h>

enum { MOST_DEVICES = 65, MOST_TESTS = 256, NAME_BYTES = 128 };

struct outcome {
    char name[NAME_BYTES];
    enum verdict verdict;
    struct complaint detail; /* why it failed or was skipped */
    struct litmus_result counts;
};

struct section {
    int count;
    struct outcome tests[MOST_TESTS];
};

struct device_report {
    char name[NAME_BYTES], model[NAME_BYTES];
    int processors;
    int sm, compiled_for_sm, driver_version; /* 0 for the CPU; 13000 is CUDA 13.0 */
    enum verdict verdict;                    /* never inconclusive */
    struct complaint error;                  /* why the tests stopped early, or never started */
    double seconds;
    struct section values, divergence, litmus;
};

struct report {
    struct complaint bad_name; /* if there is one, nothing was tested */
    int count;
    struct device_report devices[MOST_DEVICES];
};

int count_verdicts(const struct section *section, enum verdict verdict);

/* Failed if any device did. */
enum verdict overall_verdict(const struct report *report);

void print_report(FILE *stream, const struct report *report);
void print_report_as_json(FILE *stream, const struct report *report);

#endif
