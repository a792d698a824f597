/* The same count by libsatom, whose calls serve both devices. */
#include "devices.h"

#include <omp.h>
#include <satom/histogram.h>

/* Makes the call unless an earlier one has failed. */
#define THEN(call) (status = status == SATOM_OK ? (call) : status)

const char *count_with_library(const char *device_name, struct tally *tally,
                               const unsigned char *bytes, size_t size) {
    satom_device *device;
    satom_stream *stream;
    if (satom_device_open(device_name, &device) || satom_stream_create(device, &stream))
        return satom_error_message();

    satom_status status = SATOM_OK;
    satom_bins *bins = NULL;
    void *samples = NULL, *counts = NULL;
    THEN(satom_bins_even(stream, SATOM_U8, BYTE_VALUES, satom_signed(0), satom_signed(BYTE_VALUES),
                         &bins));
    THEN(satom_buffer_alloc(device, size, &samples));
    THEN(satom_buffer_alloc(device, sizeof tally->totals, &counts));
    THEN(satom_copy(stream, samples, bytes, size));
    THEN(satom_stream_wait(stream));

    const double start = omp_get_wtime();
    THEN(satom_histogram(stream, bins, samples, size, counts, 0));
    THEN(satom_stream_wait(stream));
    tally->seconds = omp_get_wtime() - start;

    THEN(satom_copy(stream, tally->totals, counts, sizeof tally->totals));
    THEN(satom_stream_wait(stream));
    satom_bins_destroy(stream, bins);
    satom_buffer_free(device, samples);
    satom_buffer_free(device, counts);
    satom_stream_destroy(stream);
    return status == SATOM_OK ? NULL : satom_error_message();
}
