/* No two threads ever write one slot, so a pass needs no atomics. It is shared in one of three
 * ways:
 *
 * by copies   With few cells, each thread folds its share of the items into a copy of the target.
 * by dealing  With many, threads deal their items to the cells' owners, who then fold them.
 * by picking  Each thread reads the whole index, and folds the items whose cells it owns. This
 * needs no memory, and costs little for long rows. */
#include "loops.h"
#include "scatter.h"

#include <satom/atomic.h>

#include <string.h>

enum {
    SCRATCH_BYTES_PER_VALUE = 4,
    /* The items that one thread deals at a time. They stay in its cache. */
    DECK_ITEMS = 1 << 14,
    /* Fewer threads than this do better by picking. */
    FEWEST_DEALERS = 3,
    /* Cells come to an owner in groups, so that no two owners share a cache line for long. */
    OWNED_GROUP_SHIFT = 6
};

/* One thread's items, ordered by owner. */
typedef struct deck {
    uint64_t cells[DECK_ITEMS];
    uint64_t values[DECK_ITEMS]; /* of the values' own type */
    uint32_t hand_ends[MAX_THREADS];
} deck;

typedef struct team_pass {
    const scatter_job *job;
    int size;
    uint64_t taken;
    char *copies; /* `stride` bytes for each thread but the first */
    uint64_t stride;
    deck *decks;
    interval dealt;
} team_pass;

static void fold(team_pass *team, worker me, const scatter_job *job, interval items, interval owned,
                 void *target) {
    if (owned.begin == owned.end)
        return;
    uint64_t taken = 0;
    FOR_EACH_SLICE (slice, me, items, job->request.width)
        taken += satom_fold_items(job, slice, owned, target);
    satom_store_add(&team->taken, taken, SATOM_RELAXED, SATOM_DEVICE);
}

static void pick(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->job->request;
    fold(team, me, team->job, (interval){0, r->count}, share_of(r->cells, me), team->job->target);
}

static void clear_slots(pass how, void *copy, interval slots) {
    const uint64_t identity = identity_of(how.fold, how.target_type);
    for (uint64_t slot = slots.begin; slot < slots.end; ++slot)
        write_element(how.target_type, copy, slot, identity);
}

static void fold_into_copy(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->job->request;
    void *target = team->job->target;
    if (me.number > 0) {
        target = team->copies + (me.number - 1) * team->stride;
        FOR_EACH_SLICE (slice, me, ((interval){0, r->cells * r->width}), 1)
            clear_slots(team->job->pass, target, slice);
    }
    fold(team, me, team->job, share_of(r->count, me), (interval){0, r->cells}, target);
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
    const scatter_job *job = team->job;
    FOR_EACH_SLICE (slice, me, share_of(job->request.cells * job->request.width, me), 1)
        for (int copy = 0; copy < me.team_size - 1; ++copy)
            merge_slots(job->pass, job->target, team->copies + copy * team->stride, slice);
}

/* Hashed, so that sorted items still go to every owner. */
static uint32_t owner_of(uint64_t cell, int team_size) {
    const uint32_t mixed = (uint32_t)(cell >> OWNED_GROUP_SHIFT) * 0x9e3779b1U;
    return (uint32_t)((uint64_t)mixed * (uint32_t)team_size >> 32);
}

/* A counting sort. */
static void deal(void *shared, worker me) {
    const team_pass *team = shared;
    const satom_scatter_request r = team->job->request;
    const interval share = share_of(team->dealt.end - team->dealt.begin, me);
    const interval mine = {team->dealt.begin + share.begin, team->dealt.begin + share.end};
    deck *own = &team->decks[me.number];

    memset(own->hand_ends, 0, me.team_size * sizeof *own->hand_ends);
    for (uint64_t item = mine.begin; item < mine.end; ++item) {
        prefetch_ahead((const char *)r.index + item * bytes_of(r.index_type));
        __builtin_prefetch((const char *)r.values + item * bytes_of(r.type));
        ++own->hand_ends[owner_of(cell_of(r.index_type, r.index, item), me.team_size)];
    }
    for (uint32_t owner = 0, start = 0; owner < (uint32_t)me.team_size; ++owner) {
        const uint32_t count = own->hand_ends[owner];
        own->hand_ends[owner] = start;
        start += count;
    }
    for (uint64_t item = mine.begin; item < mine.end; ++item) {
        const uint64_t cell = cell_of(r.index_type, r.index, item);
        const uint32_t place = own->hand_ends[owner_of(cell, me.team_size)]++;
        own->cells[place] = cell;
        write_element(r.type, own->values, place, read_element(r.type, r.values, item));
    }
}

static void fold_hands(void *shared, worker me) {
    team_pass *team = shared;
    scatter_job job = *team->job;
    job.request.index_type = SATOM_U64;
    for (const deck *from = team->decks; from < team->decks + me.team_size; ++from) {
        job.request.index = from->cells;
        job.request.values = from->values;
        const interval hand = {me.number ? from->hand_ends[me.number - 1] : 0,
                               from->hand_ends[me.number]};
        fold(team, me, &job, hand, (interval){0, job.request.cells}, job.target);
    }
}

static bool take_copies(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const satom_scatter_request *r = &team->job->request;
    const uint64_t bytes = r->cells * r->width * bytes_of(team->job->pass.target_type);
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

static bool take_decks(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const scatter_job *job = team->job;
    const bool needs_positions = job->pass.term == TERM_POSITION || job->pass.term == TERM_MATCH;
    const uint64_t needed = team->size * sizeof(deck);
    void *memory;
    if (team->size < FEWEST_DEALERS || job->request.width > 1 || needs_positions ||
        needed > allowed || satom_stream_alloc(stream, needed, &memory) != SATOM_OK)
        return false;
    team->decks = memory;
    return true;
}

static satom_status by_dealing(satom_stream *stream, team_pass *team) {
    const uint64_t count = team->job->request.count;
    interrupt_timer timer = {.stream = stream};
    for (uint64_t done = 0; done < count; done = team->dealt.end) {
        team->dealt = (interval){done, LESSER(done + (uint64_t)team->size * DECK_ITEMS, count)};
        TRY(satom_poll_interrupt(&timer));
        TRY(satom_run_team(stream, team->size, deal, team));
        TRY(satom_run_team(stream, team->size, fold_hands, team));
    }
    return SATOM_OK;
}

static satom_status find_bad_index(const satom_stream *stream, const satom_scatter_request *r,
                                   uint64_t *first_bad) {
    interrupt_timer timer = {.stream = stream};
    for (uint64_t item = 0; item < r->count && *first_bad == NO_POSITION; ++item) {
        TRY(poll_at_step(&timer, item));
        if (cell_of(r->index_type, r->index, item) >= r->cells)
            *first_bad = item;
    }
    return SATOM_OK;
}

satom_status satom_pass_cpu(satom_stream *stream, const scatter_job *job, uint64_t spare_scratch,
                            uint64_t *first_bad) {
    const satom_scatter_request *r = &job->request;
    const uint64_t allowed = LESSER(r->count * r->width * SCRATCH_BYTES_PER_VALUE, spare_scratch);
    team_pass team = {.job = job, .size = satom_team_size(stream, r->count * r->width)};
    satom_status status;
    if (take_copies(stream, &team, allowed)) {
        status = by_copies(stream, &team);
        satom_stream_free(stream, team.copies);
    } else if (take_decks(stream, &team, allowed)) {
        status = by_dealing(stream, &team);
        satom_stream_free(stream, team.decks);
    } else {
        status = satom_run_team(stream, team.size, pick, &team);
    }
    TRY(status);
    *first_bad = NO_POSITION;
    return team.taken == r->count ? SATOM_OK : find_bad_index(stream, r, first_bad);
}

static void step_row(const scatter_job *job, uint64_t cell) {
    for (uint64_t column = 0; column < job->request.width; ++column)
        run_step(job, cell, column);
}

static void step_cells(const scatter_job *job, interval cells) {
    for (uint64_t cell = cells.begin; cell < cells.end; ++cell)
        step_row(job, cell);
}

static void step_items(const scatter_job *job, interval items, interval owned) {
    for (batch b; satom_next_batch(&job->request, &items, owned, &b);)
        for (uint32_t i = 0; i < b.count; ++i)
            step_row(job, b.cells[i]);
}

static void step_share(void *shared, worker me) {
    const scatter_job *job = shared;
    const satom_scatter_request *r = &job->request;
    const interval owned = share_of(r->cells, me);
    if (job->by_items)
        FOR_EACH_SLICE (slice, me, ((interval){0, r->count}), r->width)
            step_items(job, slice, owned);
    else
        FOR_EACH_SLICE (slice, me, owned, r->width)
            step_cells(job, slice);
}

satom_status satom_step_cpu(satom_stream *stream, const scatter_job *job) {
    const satom_scatter_request *r = &job->request;
    const uint64_t rows = job->by_items ? r->count : r->cells;
    return satom_run_team(stream, satom_team_size(stream, rows * r->width), step_share,
                          (void *)job);
}
