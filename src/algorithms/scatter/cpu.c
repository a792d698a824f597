/* No two threads ever write one slot, so a pass needs no atomics. It is shared in one of three
 * ways:
 *
 * by copies        With few cells, each thread folds its share of the items into a copy of the
 * target. by partitioning  With many, threads partition their items among the cells' owners. by
 * picking  Each thread reads the whole index, and folds the items whose cells it owns. This needs
 * no memory, and costs little for long rows. */
#include "loops.h"
#include "scatter.h"

#include <satom/atomic.h>

#include <string.h>

enum {
    SCRATCH_BYTES_PER_VALUE = 4,
    /* The items that one thread partitions at a time. They stay in its cache. */
    BUFFER_ITEMS = 1 << 14,
    /* Fewer threads than this do better by picking. */
    FEWEST_PARTITIONS = 3,
    /* Cells come to an owner in groups, so that no two owners share a cache line for long. */
    OWNED_GROUP_SHIFT = 6
};

/* One thread's items, ordered by owner. */
typedef struct buffer {
    uint64_t cells[BUFFER_ITEMS];
    uint64_t values[BUFFER_ITEMS]; /* of the values' own type */
    uint32_t segment_ends[MAX_THREADS];
} buffer;

typedef struct team_pass {
    const scatter_stage *stage;
    int size;
    uint64_t taken;
    char *copies; /* `stride` bytes for each thread but the first */
    uint64_t stride;
    buffer *buffers;
    interval round;
} team_pass;

static void fold(team_pass *team, worker me, const scatter_stage *stage, interval items,
                 interval owned, void *target) {
    if (owned.begin == owned.end)
        return;
    uint64_t taken = 0;
    FOR_EACH_SLICE (slice, me, items, stage->request.width)
        taken += satom_fold_items(stage, slice, owned, target);
    satom_store_add(&team->taken, taken, SATOM_RELAXED, SATOM_DEVICE);
}

static void pick(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->stage->request;
    fold(team, me, team->stage, (interval){0, r->count}, share_of(r->cells, me),
         team->stage->target);
}

static void clear_slots(pass how, void *copy, interval slots) {
    const uint64_t identity = identity_of(how.fold, how.target_type);
    for (uint64_t slot = slots.begin; slot < slots.end; ++slot)
        write_element(how.target_type, copy, slot, identity);
}

static void fold_into_copy(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->stage->request;
    void *target = team->stage->target;
    if (me.number > 0) {
        target = team->copies + (me.number - 1) * team->stride;
        FOR_EACH_SLICE (slice, me, ((interval){0, r->cells * r->width}), 1)
            clear_slots(team->stage->pass, target, slice);
    }
    fold(team, me, team->stage, share_of(r->count, me), (interval){0, r->cells}, target);
}

static void merge_slots(pass how, void *target, const void *copy, interval slots) {
    const uint64_t identity = identity_of(how.fold, how.target_type);
    for (uint64_t slot = slots.begin; slot < slots.end; ++slot) {
        const uint64_t term = read_element(how.target_type, copy, slot);
        if (term != identity)
            fold_into(how.fold, how.target_type, target, slot, term);
    }
}

static void merge_copies(void *shared, worker me) {
    const team_pass *team = shared;
    const scatter_stage *stage = team->stage;
    FOR_EACH_SLICE (slice, me, share_of(stage->request.cells * stage->request.width, me), 1)
        for (int copy = 0; copy < me.team_size - 1; ++copy)
            merge_slots(stage->pass, stage->target, team->copies + copy * team->stride, slice);
}

/* Hashed, so that sorted items still go to every owner. */
static uint32_t owner_of(uint64_t cell, int team_size) {
    const uint32_t mixed = (uint32_t)(cell >> OWNED_GROUP_SHIFT) * 0x9e3779b1U;
    return (uint32_t)((uint64_t)mixed * (uint32_t)team_size >> 32);
}

/* A counting sort. */
static void partition(void *shared, worker me) {
    const team_pass *team = shared;
    const satom_scatter_request r = team->stage->request;
    const interval share = share_of(team->round.end - team->round.begin, me);
    const interval mine = {team->round.begin + share.begin, team->round.begin + share.end};
    buffer *own = &team->buffers[me.number];

    memset(own->segment_ends, 0, me.team_size * sizeof *own->segment_ends);
    for (uint64_t item = mine.begin; item < mine.end; ++item) {
        prefetch_ahead((const char *)r.index + item * bytes_of(r.index_type));
        __builtin_prefetch((const char *)r.values + item * bytes_of(r.type));
        ++own->segment_ends[owner_of(read_index(r.index_type, r.index, item), me.team_size)];
    }
    for (uint32_t owner = 0, start = 0; owner < (uint32_t)me.team_size; ++owner) {
        const uint32_t count = own->segment_ends[owner];
        own->segment_ends[owner] = start;
        start += count;
    }
    for (uint64_t item = mine.begin; item < mine.end; ++item) {
        const uint64_t cell = read_index(r.index_type, r.index, item);
        const uint32_t place = own->segment_ends[owner_of(cell, me.team_size)]++;
        own->cells[place] = cell;
        write_element(r.type, own->values, place, read_element(r.type, r.values, item));
    }
}

static void fold_segments(void *shared, worker me) {
    team_pass *team = shared;
    scatter_stage stage = *team->stage;
    stage.request.index_type = SATOM_U64;
    for (const buffer *from = team->buffers; from < team->buffers + me.team_size; ++from) {
        stage.request.index = from->cells;
        stage.request.values = from->values;
        const interval segment = {me.number ? from->segment_ends[me.number - 1] : 0,
                                  from->segment_ends[me.number]};
        fold(team, me, &stage, segment, (interval){0, stage.request.cells}, stage.target);
    }
}

static bool take_copies(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const satom_scatter_request *r = &team->stage->request;
    const uint64_t bytes = r->cells * r->width * bytes_of(team->stage->pass.target_type);
    team->stride = DIVIDE_UP(bytes, CACHE_LINE) * CACHE_LINE;
    const uint64_t needed = team->stride * (team->size - 1);
    void *memory;
    if (needed == 0 || needed > allowed || satom_stream_alloc(stream, needed, &memory) != SATOM_OK)
        return false;
    team->copies = memory;
    return true;
}

static satom_status by_copies(satom_stream *stream, team_pass *team) {
    TRY(satom_run_team(stream, team->size, fold_into_copy, team));
    return satom_run_team(stream, team->size, merge_copies, team);
}

static bool take_buffers(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const scatter_stage *stage = team->stage;
    const bool needs_positions =
        stage->pass.term == TERM_POSITION || stage->pass.term == TERM_MATCH;
    const uint64_t needed = team->size * sizeof(buffer);
    void *memory;
    if (team->size < FEWEST_PARTITIONS || stage->request.width > 1 || needs_positions ||
        needed > allowed || satom_stream_alloc(stream, needed, &memory) != SATOM_OK)
        return false;
    team->buffers = memory;
    return true;
}

static satom_status by_partitioning(satom_stream *stream, team_pass *team) {
    const uint64_t count = team->stage->request.count;
    interrupt_timer timer = {.stream = stream};
    for (uint64_t done = 0; done < count; done = team->round.end) {
        team->round = (interval){done, LESSER(done + (uint64_t)team->size * BUFFER_ITEMS, count)};
        TRY(satom_poll_interrupt(&timer));
        TRY(satom_run_team(stream, team->size, partition, team));
        TRY(satom_run_team(stream, team->size, fold_segments, team));
    }
    return SATOM_OK;
}

static satom_status find_bad_index(const satom_stream *stream, const satom_scatter_request *r,
                                   uint64_t *first_bad) {
    interrupt_timer timer = {.stream = stream};
    for (uint64_t item = 0; item < r->count && *first_bad == NO_POSITION; ++item) {
        TRY(poll_at_step(&timer, item));
        if (read_index(r->index_type, r->index, item) >= r->cells)
            *first_bad = item;
    }
    return SATOM_OK;
}

satom_status satom_pass_cpu(satom_stream *stream, const scatter_stage *stage,
                            uint64_t spare_scratch, uint64_t *first_bad) {
    const satom_scatter_request *r = &stage->request;
    const uint64_t allowed = LESSER(r->count * r->width * SCRATCH_BYTES_PER_VALUE, spare_scratch);
    team_pass team = {.stage = stage, .size = satom_team_size(stream, r->count * r->width)};
    satom_status status;
    if (take_copies(stream, &team, allowed)) {
        status = by_copies(stream, &team);
        satom_stream_free(stream, team.copies);
    } else if (take_buffers(stream, &team, allowed)) {
        status = by_partitioning(stream, &team);
        satom_stream_free(stream, team.buffers);
    } else {
        status = satom_run_team(stream, team.size, pick, &team);
    }
    TRY(status);
    *first_bad = NO_POSITION;
    return team.taken == r->count ? SATOM_OK : find_bad_index(stream, r, first_bad);
}

static void step_row(const scatter_stage *stage, uint64_t cell) {
    for (uint64_t column = 0; column < stage->request.width; ++column)
        run_step(stage, cell, column);
}

static void step_cells(const scatter_stage *stage, interval cells) {
    for (uint64_t cell = cells.begin; cell < cells.end; ++cell)
        step_row(stage, cell);
}

static void step_items(const scatter_stage *stage, interval items, interval owned) {
    for (batch b; satom_next_batch(&stage->request, &items, owned, &b);)
        for (uint32_t i = 0; i < b.count; ++i)
            step_row(stage, b.cells[i]);
}

static void step_share(void *shared, worker me) {
    const scatter_stage *stage = shared;
    const satom_scatter_request *r = &stage->request;
    const interval owned = share_of(r->cells, me);
    if (stage->by_items)
        FOR_EACH_SLICE (slice, me, ((interval){0, r->count}), r->width)
            step_items(stage, slice, owned);
    else
        FOR_EACH_SLICE (slice, me, owned, r->width)
            step_cells(stage, slice);
}

satom_status satom_step_cpu(satom_stream *stream, const scatter_stage *stage) {
    const satom_scatter_request *r = &stage->request;
    const uint64_t rows = stage->by_items ? r->count : r->cells;
    return satom_run_team(stream, satom_team_size(stream, rows * r->width), step_share,
                          (void *)stage);
}
