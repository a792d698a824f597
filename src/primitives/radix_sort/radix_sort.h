/* A stable sort of fewer than 2^32 words by some of their bits, least significant digit first. */
#ifndef SATOM_RADIX_SORT_RADIX_SORT_H
#define SATOM_RADIX_SORT_RADIX_SORT_H

#include "runtime/device.h"

uint64_t satom_radix_scratch_bytes(const satom_stream *stream, uint64_t count);

/* Sorts by the bits from `low_bit` up. Those from `end_bit` up must be 0. The result is in `*words`
 * or in the scratch, and `*words` then points to it. */
satom_status satom_radix_sort(satom_stream *stream, uint64_t **words, uint64_t count,
                              uint32_t low_bit, uint32_t end_bit, void *scratch);

#endif
