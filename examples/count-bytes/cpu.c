#include "devices.h"

#include <omp.h>
#include <stdio.h>

enum { CHUNK_BYTES = 64 << 10 };

static void count_scoped(satom_u64 *totals, const unsigned char *bytes, size_t size) {
#pragma omp parallel
    {
        unsigned bins[BYTE_VALUES] = {0};
#pragma omp for
        for (size_t begin = 0; begin < size; begin += CHUNK_BYTES)
            count_into(bins, bytes, size - begin < CHUNK_BYTES ? size : begin + CHUNK_BYTES, begin,
                       1);
        add_to_totals(totals, bins, 0, 1);
    }
}

static void count_plainly(satom_u64 *totals, const unsigned char *bytes, size_t size) {
#pragma omp parallel for
    for (size_t i = 0; i < size; ++i)
        __atomic_fetch_add(&totals[bytes[i]], 1, __ATOMIC_RELAXED);
}

static const char *count_on_cpu(struct tally *tally, enum method method, const unsigned char *bytes,
                                size_t size) {
    const double start = omp_get_wtime();
    (method == SCOPED ? count_scoped : count_plainly)(tally->totals, bytes, size);
    tally->seconds += omp_get_wtime() - start;
    return NULL;
}

void open_cpu(struct device *device) {
    device->name = "cpu";
    snprintf(device->description, sizeof device->description, "%d threads", omp_get_max_threads());
    device->enough_to_time = 8 << 20;
    device->count = count_on_cpu;
}
