/* The calls on columns. */
#include "primitives/columns/columns.h"
#include "map.h"

typedef enum null_values { REFUSED, SKIPPED } null_values;

/* Whatever the status, end with satom_free_rows. `given_values` may be null. */
static satom_status read_rows(satom_stream *stream, const satom_map *map,
                              const satom_column *given_keys, const satom_column *given_values,
                              null_values nulls, plain_rows *rows) {
    *rows = (plain_rows){0};
    if (!map)
        return INVALID("`map` is null");
    column keys, values = {0};
    TRY(satom_read_numbers(stream, "keys", given_keys, map->info.key_type, &keys));
    if (given_values) {
        TRY(satom_read_numbers(stream, "values", given_values, map->info.value_type, &values));
        TRY(satom_check_length(&values, keys.length));
    }
    TRY(satom_refuse_nulls(stream, &keys, 0));
    if (nulls == REFUSED)
        TRY(satom_refuse_nulls(stream, &values, 0));
    return satom_compact(stream, values.validity, &keys, given_values ? &values : NULL, rows);
}

satom_status satom_map_insert_columns(satom_stream *stream, satom_map *map,
                                      const satom_column *keys, const satom_column *values,
                                      uint8_t *outcomes) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, values, REFUSED, &r);
    if (status == SATOM_OK)
        status = satom_map_insert(stream, map, r.arrays[0], r.arrays[1], r.count, outcomes);
    return satom_free_rows(stream, &r, status);
}

satom_status satom_map_assign_columns(satom_stream *stream, satom_map *map,
                                      const satom_column *keys, const satom_column *values) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, values, REFUSED, &r);
    if (status == SATOM_OK)
        status = satom_map_assign(stream, map, r.arrays[0], r.arrays[1], r.count);
    return satom_free_rows(stream, &r, status);
}

satom_status satom_map_apply_columns(satom_stream *stream, satom_map *map, satom_op op,
                                     const satom_column *keys, const satom_column *values) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, values, SKIPPED, &r);
    if (status == SATOM_OK)
        status = satom_map_apply(stream, map, op, r.arrays[0], r.arrays[1], r.count);
    return satom_free_rows(stream, &r, status);
}

satom_status satom_map_find_column(satom_stream *stream, const satom_map *map,
                                   const satom_column *keys, void *values, uint8_t *found) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, NULL, REFUSED, &r);
    if (status == SATOM_OK)
        status = satom_map_find(stream, map, r.arrays[0], r.count, values, found);
    return satom_free_rows(stream, &r, status);
}

satom_status satom_map_contains_column(satom_stream *stream, const satom_map *map,
                                       const satom_column *keys, uint8_t *found) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, NULL, REFUSED, &r);
    if (status == SATOM_OK)
        status = satom_map_contains(stream, map, r.arrays[0], r.count, found);
    return satom_free_rows(stream, &r, status);
}

satom_status satom_map_erase_column(satom_stream *stream, satom_map *map,
                                    const satom_column *keys) {
    plain_rows r;
    satom_status status = read_rows(stream, map, keys, NULL, REFUSED, &r);
    if (status == SATOM_OK)
        status = satom_map_erase(stream, map, r.arrays[0], r.count);
    return satom_free_rows(stream, &r, status);
}
