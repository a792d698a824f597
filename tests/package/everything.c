/* Uses both libraries, and names some of its own functions as satom's internal ones are named. */
#include <satom/histogram.h>
#include <satom/lower.h>

#include <stdio.h>

enum { SAMPLES = 1 << 20 };

const char *lower(void);
const char *lower(void) {
    return satom_lower_word(SATOM_LOWER_ORDERS, SATOM_ACQ_REL);
}

int put(uint64_t count);
int put(uint64_t count) {
    return printf("%s %llu\n", lower(), (unsigned long long)count);
}

int main(void) {
    static const uint8_t samples[SAMPLES];
    satom_device *cpu;
    satom_stream *stream;
    satom_bins *bins;
    uint64_t count;
    if (satom_device_open("cpu", &cpu) || satom_stream_create(cpu, &stream) ||
        satom_bins_even(stream, SATOM_U8, 1, satom_signed(0), satom_signed(1), &bins) ||
        satom_histogram(stream, bins, samples, SAMPLES, &count, 0))
        return puts(satom_error_message());
    return put(count) < 0;
}
