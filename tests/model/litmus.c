/* Runs the litmus tests on the first GPU, and prints a Markdown table. */
#include "litmus/litmus.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MILLIONS = 100, MOST_MILLIONS = 1000000 };

/* About a hundred times what an H100 needs. */
static const double SECONDS_PER_MILLION = 0.3;

static const char *const VERDICTS[] = {
    [LITMUS_PASSED] = "passed",
    [LITMUS_INCONCLUSIVE] = "inconclusive",
    [LITMUS_FAILED] = "FAILED",
    [LITMUS_STALLED] = "STALLED",
};

int main(int argc, char **argv) {
    char *rest = "";
    const long millions = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_MILLIONS;
    if (argc > 2 || *rest || millions < 1 || millions > MOST_MILLIONS) {
        fprintf(stderr, "usage: litmus [millions of instances per test, 1 to %d; default %d]\n",
                MOST_MILLIONS, DEFAULT_MILLIONS);
        return 2;
    }

    int status = EXIT_SUCCESS;
    puts("| Test | Instances | Forbidden | Twin instances | Twin weak | Verdict |");
    puts("|---|--:|--:|--:|--:|---|");
    for (int test = 0; litmus_name(test); ++test) {
        litmus_result result;
        const char *error = litmus_run(test, (uint64_t)millions * 1000000,
                                       1 + (double)millions * SECONDS_PER_MILLION, &result);
        if (error) {
            fprintf(stderr, "litmus: %s: %s\n", litmus_name(test), error);
            return EXIT_FAILURE;
        }
        printf("| %s | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %s |\n",
               litmus_name(test), result.ordered.instances, result.ordered.weak,
               result.twin.instances, result.twin.weak, VERDICTS[result.verdict]);
        fflush(stdout);
        if (result.verdict == LITMUS_FAILED || result.verdict == LITMUS_STALLED)
            status = EXIT_FAILURE;
    }
    return status;
}
