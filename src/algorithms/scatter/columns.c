/* The call on columns. Positions matter, so null values stay in place, and the passes skip them. */
#include "primitives/columns/columns.h"
#include "scatter.h"

satom_status satom_scatter_columns(satom_stream *stream, const satom_scatter_request *request,
                                   const satom_column *index, const satom_column *values) {
    satom_scatter_request own;
    READ_SIZED(request, satom_scatter_request, &own);
    TRY(satom_check_number_type("type", own.type));
    column cells, terms;
    TRY(satom_read_numbers(stream, "index", index, 0, &cells));
    TRY(satom_check_index_type("index", number_type(&cells)));
    TRY(satom_read_numbers(stream, "values", values, own.type, &terms));
    own.index_type = number_type(&cells);
    own.count = cells.length;
    TRY(satom_check_scatter_shape(&own));
    TRY(satom_check_length(&terms, own.count * own.width));
    TRY(satom_refuse_nulls(stream, &cells, own.index_base));

    plain_rows rows;
    satom_status status = satom_compact(stream, (bitmap){0}, &terms, NULL, &rows);
    own.index = cells.elements;
    own.values = rows.arrays[0];
    if (status == SATOM_OK)
        status = satom_scatter_valid(stream, &own, terms.validity);
    return satom_free_rows(stream, &rows, status);
}
