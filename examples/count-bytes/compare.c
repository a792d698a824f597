#include "demos.h"

#include <stdio.h>
#include <string.h>

enum { RUNS = 3, COMMON_BYTE = 'e' };

static const struct {
    const char *name;
    unsigned percent_common;
} inputs[] = {{"even", 0}, {"skewed, 90% alike", 90}};

/* Fills `bytes` at random, and counts them serially. */
static struct tally generate(unsigned char *bytes, size_t size, unsigned percent_common) {
    struct tally serial = {0};
    satom_u64 state = 1;
    for (size_t i = 0; i < size; ++i) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        const unsigned percentile = (unsigned)(state >> 32 & 0xffffff) % 100;
        bytes[i] = percentile < percent_common ? COMMON_BYTE : (unsigned char)(state >> 56);
        serial.totals[bytes[i]]++;
    }
    return serial;
}

int compare_methods(const struct device *device) {
    static unsigned char bytes[PIECE_BYTES];
    const size_t size = device->enough_to_time;
    printf("Counting %zu MiB by value, in GB/s, with the speed-up over the plain loop:\n"
           "  plain atomic loop  an atomic add on the shared totals for each byte\n"
           "  scoped atomics     <satom/atomic.h>: each block or CPU thread counts apart first\n"
           "  satom_histogram    one call of libsatom\n\n",
           size >> 20);
    printf("%-18s %17s %19s %19s\n", "bytes", "plain atomic loop", "scoped atomics",
           "satom_histogram");
    for (size_t input = 0; input < sizeof inputs / sizeof *inputs; ++input) {
        const struct tally serial = generate(bytes, size, inputs[input].percent_common);
        double best[METHODS] = {0};
        for (int turn = 0; turn < RUNS * METHODS; ++turn) {
            const enum method method = turn / RUNS;
            struct tally tally = {0};
            const char *problem = method == LIBRARY
                                      ? count_with_library(device->name, &tally, bytes, size)
                                      : device->count(&tally, method, bytes, size);
            if (problem)
                return fail(device->name, problem);
            if (memcmp(tally.totals, serial.totals, sizeof tally.totals) != 0)
                return fail(device->name, "the counts differ from a serial count");
            const double rate = (double)size / tally.seconds * 1e-9;
            best[method] = rate > best[method] ? rate : best[method];
        }
        printf("%-18s %17.2f", inputs[input].name, best[PLAIN_LOOP]);
        for (int method = SCOPED; method >= LIBRARY; --method)
            printf(" %10.2f %7.1fx", best[method], best[method] / best[PLAIN_LOOP]);
        putchar('\n');
    }
    putchar('\n');
    return 0;
}
