/* The calls on a column. */
#include "primitives/columns/columns.h"
#include "histogram.h"

satom_status satom_histogram_column(satom_stream *stream, const satom_bins *bins,
                                    const satom_column *samples, uint64_t *counts, unsigned flags) {
    REQUIRE(bins);
    column from;
    TRY(satom_read_numbers(stream, "samples", samples, bins->type, &from));
    plain_rows rows;
    satom_status status = satom_compact(stream, from.validity, &from, NULL, &rows);
    if (status == SATOM_OK)
        status = satom_histogram(stream, bins, rows.arrays[0], rows.count, counts, flags);
    return satom_free_rows(stream, &rows, status);
}

satom_status satom_sample_range_column(satom_stream *stream, const satom_column *samples,
                                       satom_number *low, satom_number *high) {
    column from;
    TRY(satom_read_numbers(stream, "samples", samples, 0, &from));
    plain_rows rows;
    satom_status status = satom_compact(stream, from.validity, &from, NULL, &rows);
    if (status == SATOM_OK)
        status =
            satom_sample_range(stream, number_type(&from), rows.arrays[0], rows.count, low, high);
    return satom_free_rows(stream, &rows, status);
}
