#include "devices.h"

#include <omp.h>
#include <stdio.h>

enum { CHUNK_BYTES = 64 << 10 };

static const char *count_on_cpu(struct tally *tally, const unsigned char *bytes, size_t size) {
    const double start = omp_get_wtime();
#pragma omp parallel
    {
        unsigned bins[BYTE_VALUES] = {0};
#pragma omp for
        for (size_t begin = 0; begin < size; begin += CHUNK_BYTES)
            count_into(bins, bytes, size - begin < CHUNK_BYTES ? size : begin + CHUNK_BYTES, begin,
                       1);
        add_to_totals(tally->totals, bins, 0, 1);
    }
    tally->seconds += omp_get_wtime() - start;
    return NULL;
}

void open_cpu(struct device *device) {
    snprintf(device->name, sizeof device->name, "cpu, %d threads", omp_get_max_threads());
    device->count = count_on_cpu;
}
