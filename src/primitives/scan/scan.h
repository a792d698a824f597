/* An exclusive prefix sum in place: each share of the cells is summed, and then scanned. */
#ifndef SATOM_SCAN_SCAN_H
#define SATOM_SCAN_SCAN_H

#include "cells.h"
#include "runtime/device.h"

satom_status satom_scan_cpu(satom_stream *stream, scan_params params);
satom_status satom_scan_gpu(satom_stream *stream, scan_params params);

/* There is one more cell than `count`, which gets the total. */
static inline satom_status scan(satom_stream *stream, scan_kind kind, satom_u64 *cells,
                                uint64_t count) {
    const scan_params params = {.kind = kind, .cells = cells, .count = count};
    return on_gpu(stream) ? satom_scan_gpu(stream, params) : satom_scan_cpu(stream, params);
}

#endif
