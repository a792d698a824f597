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

static void fold(team_pass *team, const scatter_job *job, interval items, interval owned,
                 void *target) {
    if (owned.begin < owned.end)
        satom_store_add(&team->taken, satom_fold_items(job, items, owned, target), SATOM_RELAXED,
                        SATOM_DEVICE);
}

static void pick(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->job->request;
    fold(team, team->job, (interval){0, r->count}, share_of(r->cells, me), team->job->target);
}

static void fold_into_copy(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->job->request;
    const pass how = team->job->pass;
    void *target = team->job->target;
    if (me.number > 0) {
        target = team->copies + (me.number - 1) * team->stride;
        const uint64_t identity = identity_of(how.fold, how.target_type),
                       slots = r->cells * r->width;
        for (uint64_t slot = 0; slot < slots; ++slot)
            write_element(how.target_type, target, slot, identity);
    }
    fold(team, team->job, share_of(r->count, me), (interval){0, r->cells}, target);
}

static void merge_copies(void *shared, worker me) {
    const team_pass *team = shared;
    const pass how = team->job->pass;
    const uint64_t identity = identity_of(how.fold, how.target_type);
    const interval mine = share_of(team->job->request.cells * team->job->request.width, me);
    void *target = team->job->target;
    for (int thread = 1; thread < me.team_size; ++thread) {
        const void *copy = team->copies + (thread - 1) * team->stride;
        for (uint64_t slot = mine.begin; slot < mine.end; ++slot) {
            const uint64_t term = read_element(how.target_type, copy, slot);
            if (term != identity)
                fold_into(how.fold, how.target_type, target, slot, term);
        }
    }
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
        fold(team, &job, hand, (interval){0, job.request.cells}, job.target);
    }
}

static bool by_copies(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const satom_scatter_request *r = &team->job->request;
    const uint64_t bytes = r->cells * r->width * bytes_of(team->job->pass.target_type);
    team->stride = DIVIDE_UP(bytes, CACHE_LINE) * CACHE_LINE;
    const uint64_t needed = team->stride * (team->size - 1);
    void *memory;
    if (needed == 0 || needed > allowed || satom_stream_alloc(stream, needed, &memory) != SATOM_OK)
        return false;
    team->copies = memory;
    satom_run_team(team->size, fold_into_copy, team);
    satom_run_team(team->size, merge_copies, team);
    satom_stream_free(stream, memory);
    return true;
}

static bool by_dealing(satom_stream *stream, team_pass *team, uint64_t allowed) {
    const scatter_job *job = team->job;
    const bool needs_positions = job->pass.term == TERM_POSITION || job->pass.term == TERM_MATCH;
    const uint64_t needed = team->size * sizeof(deck), count = job->request.count;
    void *memory;
    if (team->size < FEWEST_DEALERS || job->request.width > 1 || needs_positions ||
        needed > allowed || satom_stream_alloc(stream, needed, &memory) != SATOM_OK)
        return false;
    team->decks = memory;
    for (uint64_t done = 0; done < count; done = team->dealt.end) {
        team->dealt = (interval){done, LESSER(done + (uint64_t)team->size * DECK_ITEMS, count)};
        satom_run_team(team->size, deal, team);
        satom_run_team(team->size, fold_hands, team);
    }
    satom_stream_free(stream, memory);
    return true;
}

static uint64_t first_bad_position(const satom_scatter_request *r) {
    for (uint64_t item = 0; item < r->count; ++item)
        if (cell_of(r->index_type, r->index, item) >= r->cells)
            return item;
    return NO_POSITION;
}

uint64_t satom_pass_cpu(satom_stream *stream, const scatter_job *job, uint64_t spare_scratch) {
    const satom_scatter_request *r = &job->request;
    const uint64_t allowed = LESSER(r->count * r->width * SCRATCH_BYTES_PER_VALUE, spare_scratch);
    team_pass team = {.job = job, .size = satom_team_size(stream, r->count * r->width)};
    if (!by_copies(stream, &team, allowed) && !by_dealing(stream, &team, allowed))
        satom_run_team(team.size, pick, &team);
    return team.taken == r->count ? NO_POSITION : first_bad_position(r);
}

static void step_row(const scatter_job *job, uint64_t cell) {
    for (uint64_t column = 0; column < job->request.width; ++column)
        run_step(job, cell, column);
}

static void step_share(void *shared, worker me) {
    const scatter_job *job = shared;
    const interval owned = share_of(job->request.cells, me);
    if (!job->by_items) {
        for (uint64_t cell = owned.begin; cell < owned.end; ++cell)
            step_row(job, cell);
        return;
    }
    interval items = {0, job->request.count};
    for (batch b; satom_next_batch(&job->request, &items, owned, &b);)
        for (uint32_t i = 0; i < b.count; ++i)
            step_row(job, b.cells[i]);
}

void satom_step_cpu(satom_stream *stream, const scatter_job *job) {
    const satom_scatter_request *r = &job->request;
    const uint64_t rows = job->by_items ? r->count : r->cells;
    satom_run_team(satom_team_size(stream, rows * r->width), step_share, (void *)job);
}
