/* Runs the litmus tests on the first GPU, and prints a Markdown table. */
#include "litmus/litmus.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MILLIONS = 100, MOST_MILLIONS = 1000000 };

/* About a hundred times what an H100 needs. */
static const double SECONDS_PER_MILLION = 0.3;

static int failure(const char *doing) {
    fprintf(stderr, "litmus: %s: %s\n", doing, satom_error_message());
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    char *rest = "";
    const long millions = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_MILLIONS;
    if (argc > 2 || *rest || millions < 1 || millions > MOST_MILLIONS) {
        fprintf(stderr, "usage: litmus [millions of instances per test, 1 to %d; default %d]\n",
                MOST_MILLIONS, DEFAULT_MILLIONS);
        return 2;
    }

    satom_device *gpu;
    satom_stream *stream;
    struct litmus_suite suite;
    if (satom_device_open("cuda:0", &gpu) != SATOM_OK ||
        satom_stream_create(gpu, &stream) != SATOM_OK ||
        litmus_gpu_suite(stream, &suite) != SATOM_OK)
        return failure("start-up");

    const struct litmus_limit limit = {(uint64_t)millions * 1000000,
                                       1 + (double)millions * SECONDS_PER_MILLION};
    int status = EXIT_SUCCESS;
    puts("| Test | Instances | Forbidden | Twin instances | Twin weak | Verdict |");
    puts("|---|--:|--:|--:|--:|---|");
    for (int test = 0; test < suite.tests; ++test) {
        struct litmus_result result;
        if (litmus_run(&suite, test, limit, &result) != SATOM_OK)
            return failure(suite.name(test));
        const enum verdict verdict = litmus_verdict(&result);
        printf("| %s | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %s |\n",
               suite.name(test), result.ordered.instances, result.ordered.weak,
               result.twin.instances, result.twin.weak, verdict_word(verdict));
        fflush(stdout);
        if (verdict == FAILED)
            status = EXIT_FAILURE;
    }
    satom_stream_destroy(stream);
    return status;
}
