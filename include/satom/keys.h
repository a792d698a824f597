/* The distinct keys of a table's rows, membership and joins. docs/keys.md is the reference.
 *
 * A key is one row of `column_count` columns of one length, which hold numbers or strings. Numbers
 * are equal if their values are, whatever their types, and all NaNs are one key. Strings are equal
 * if their bytes are. Results, and their order, are the same on every run and device.
 *
 * A result's length is not known beforehand, so one call finds it and another writes the result.
 * Arrays of results are in the device's memory, and overlap neither each other nor the columns.
 * satom_unique, satom_isin and satom_join_rows wait for the stream, and no call here can be
 * captured.
 *
 * Groups and pairs are made in order on a stream, so another stream may use them after a wait. */
#ifndef SATOM_KEYS_H
#define SATOM_KEYS_H

#include <satom/column.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In each argument, but for the `keys` of satom_isin. */
#define SATOM_MAX_KEY_ROWS UINT32_MAX

/* The rows, grouped by key. It reads the columns' arrays until it is destroyed. */
typedef struct satom_groups satom_groups;

/* Numbers the groups in the order of their keys, instead of that of their first rows. Strings are
 * ordered by their bytes. NaN follows all numbers, and null follows that. */
#define SATOM_UNIQUE_SORTED 1U

/* Groups the rows, and gives the number of groups. A null is equal to a null. */
SATOM_API satom_status satom_unique(satom_stream *stream, const satom_column *keys,
                                    int column_count, unsigned flags, satom_groups **groups,
                                    uint64_t *count);

/* Writes each array that is not null. `inverse` gets each row's group, and the others have an
 * element for each group.
 *
 * `values` is a list in host memory, with an array or null for each column. An array gets that
 * column's number in the group's first row, with a byte for a boolean. Strings and validity are
 * not copied: `first_rows` says where they are. */
SATOM_API satom_status satom_groups_write(satom_stream *stream, const satom_groups *groups,
                                          void *const *values, int64_t *first_rows,
                                          int64_t *inverse, int64_t *counts);

/* Frees it after the stream's queued work. `groups` may be null. */
SATOM_API satom_status satom_groups_destroy(satom_stream *stream, satom_groups *groups);

/* Gives each row of `keys` a 1 if `test_keys` has its key, and otherwise a 0. A key with a null
 * matches nothing. */
SATOM_API satom_status satom_isin(satom_stream *stream, const satom_column *keys,
                                  const satom_column *test_keys, int column_count, uint8_t *found);

/* A join's pairs of rows, in a form that is no larger than its input. It needs no column. */
typedef struct satom_pairs satom_pairs;

typedef enum satom_join_kind {
    SATOM_JOIN_INNER,
    SATOM_JOIN_LEFT /* also pairs each left row that matches nothing with -1 */
} satom_join_kind;

/* Pairs the rows that have equal keys, and gives the number of pairs. A key with a null matches
 * nothing. It hashes `right`, which is best the shorter side.
 *
 * If the device's memory could never hold the pairs, it gives their number and
 * SATOM_OUT_OF_MEMORY. */
SATOM_API satom_status satom_join_rows(satom_stream *stream, const satom_column *left,
                                       const satom_column *right, int column_count,
                                       satom_join_kind how, satom_pairs **pairs, uint64_t *count);

/* Writes the pairs, in order of left row and then of right row. */
SATOM_API satom_status satom_pairs_write(satom_stream *stream, const satom_pairs *pairs,
                                         int64_t *left_rows, int64_t *right_rows);

/* Frees it after the stream's queued work. `pairs` may be null. */
SATOM_API satom_status satom_pairs_destroy(satom_stream *stream, satom_pairs *pairs);

#ifdef __cplusplus
}
#endif

#endif
