#include "runtime/cpu/threads.h"
#include "scan.h"

static void sum_share(void *shared, worker me) {
    const scan_params *p = shared;
    uint64_t sum = 0;
    FOR_EACH_SLICE (slice, me, share_of(p->count, me), 1)
        for (uint64_t i = slice.begin; i < slice.end; ++i)
            sum += term_of(p->kind, p->cells[i]);
    p->share_sums[me.number] = sum;
}

static void scan_share(void *shared, worker me) {
    const scan_params *p = shared;
    uint64_t before = 0;
    for (int earlier = 0; earlier < me.number; ++earlier)
        before += p->share_sums[earlier];
    FOR_EACH_SLICE (slice, me, share_of(p->count, me), 1)
        for (uint64_t i = slice.begin; i < slice.end; ++i) {
            const uint64_t cell = p->cells[i];
            p->cells[i] = scanned(p->kind, cell, before);
            before += term_of(p->kind, cell);
        }
    if (me.number == me.team_size - 1)
        p->cells[p->count] = before;
}

satom_status satom_scan_cpu(satom_stream *stream, scan_params params) {
    satom_u64 share_sums[MAX_THREADS];
    params.share_sums = share_sums;
    const int team_size = satom_team_size(stream, params.count);
    if (team_size > 1)
        TRY(satom_run_team(stream, team_size, sum_share, &params));
    return satom_run_team(stream, team_size, scan_share, &params);
}
