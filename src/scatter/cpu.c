/* No two threads ever write one slot, so a pass needs no atomics. With few cells, each thread folds
 * its share of the items into a copy of the target. With many, each thread owns a share of the
 * cells, reads the whole index, and takes the items that are its own. */
#include "runtime/threads.h"
#include "scatter.h"

#include <satom/atomic.h>

enum {
    BATCH = 512,
    /* Items between a slot's prefetch and its use. */
    LOOKAHEAD = 24,
    /* A target beyond this size misses the nearer caches, and is worth prefetching. */
    CACHED_BYTES = 2 << 20,
    COPY_BYTES_PER_VALUE = 4
};

/* Items with good indices. The last cells are padding for the prefetch. */
typedef struct batch {
    uint32_t count;
    uint64_t items[BATCH];
    uint64_t cells[BATCH + LOOKAHEAD];
} batch;

/* Takes the items whose cells are among `owned`, without a branch that could be mispredicted. */
SATOM_INLINE void select_as(int index_type, const void *index, interval items, interval owned,
                            batch *chosen) {
    uint64_t count = 0;
    for (uint64_t item = items.begin; item < items.end; ++item) {
        const uint64_t cell = cell_of(index_type, index, item);
        chosen->items[count] = item;
        chosen->cells[count] = cell;
        count += cell - owned.begin < owned.end - owned.begin;
    }
    for (int i = 0; i < LOOKAHEAD; ++i)
        chosen->cells[count + i] = owned.begin;
    chosen->count = (uint32_t)count;
}

/* Takes a batch from the front of `items`. False if none are left. */
static bool next_batch(const satom_scatter_request *r, interval *items, interval owned,
                       batch *chosen) {
    const interval front = {items->begin, LESSER(items->begin + BATCH, items->end)};
    if (SATOM_BYTES(r->index_type) == 8)
        select_as(SATOM_U64, r->index, front, owned, chosen);
    else if (r->index_type == SATOM_I32)
        select_as(SATOM_I32, r->index, front, owned, chosen);
    else
        select_as(SATOM_U32, r->index, front, owned, chosen);
    items->begin = front.end;
    return front.begin < front.end;
}

static uint64_t first_bad_position(const satom_scatter_request *r) {
    for (uint64_t item = 0; item < r->count; ++item)
        if (cell_of(r->index_type, r->index, item) >= r->cells)
            return item;
    return NO_POSITION;
}

SATOM_INLINE void fold_into(int fold, int type, void *target, uint64_t slot, uint64_t term) {
    const uint64_t held = read_element(type, target, slot);
    write_element(type, target, slot, satom_apply_scalar(fold, type, held, term));
}

SATOM_INLINE void fold_value(pass how, const scatter_job *job, void *target, uint64_t item,
                             uint64_t element, uint64_t slot) {
    const uint64_t bits = read_element(how.value_type, job->request.values, element);
    fold_into(how.fold, how.target_type, target, slot,
              term_of(job, how.term, how.value_type, bits, item, slot));
}

/* One thread's work. Each way of doing it gives how many items it took. */
typedef struct portion {
    interval items;
    interval owned;
    void *target;
    bool in_batches;
} portion;

/* For single values, when every cell is the thread's own and in its cache. */
SATOM_INLINE uint64_t fold_directly(pass how, int index_type, const scatter_job *job,
                                    portion mine) {
    uint64_t skipped = 0;
    for (uint64_t item = mine.items.begin; item < mine.items.end; ++item) {
        const uint64_t cell = cell_of(index_type, job->request.index, item);
        if (__builtin_expect(cell < job->request.cells, 1))
            fold_value(how, job, mine.target, item, item, cell);
        else
            ++skipped;
    }
    return mine.items.end - mine.items.begin - skipped;
}

SATOM_INLINE uint64_t fold_batches(pass how, const scatter_job *job, const satom_scatter_request *r,
                                   portion mine) {
    const uint64_t width = r->width, row_bytes = width * SATOM_BYTES(how.target_type);
    uint64_t taken = 0;
    for (batch b; next_batch(r, &mine.items, mine.owned, &b); taken += b.count) {
        for (uint32_t i = 0; i < LESSER(b.count, LOOKAHEAD); ++i)
            __builtin_prefetch((char *)mine.target + b.cells[i] * row_bytes, 1);
        for (uint32_t i = 0; i < b.count; ++i) {
            const uint64_t item = b.items[i], cell = b.cells[i];
            __builtin_prefetch((char *)mine.target + b.cells[i + LOOKAHEAD] * row_bytes, 1);
            if (width == 1)
                fold_value(how, job, mine.target, item, item, cell);
            else
                for (uint64_t j = 0; j < width; ++j)
                    fold_value(how, job, mine.target, item, item * width + j, cell * width + j);
        }
    }
    return taken;
}

SATOM_INLINE uint64_t fold_portion_as(pass how, const scatter_job *shared, portion mine) {
    /* The compiler can see that no store to the target changes a local copy. */
    const scatter_job job = *shared;
    if (mine.in_batches)
        return fold_batches(how, &job, &shared->request, mine);
    return SATOM_BYTES(job.request.index_type) == 8 ? fold_directly(how, SATOM_U64, &job, mine)
                                                    : fold_directly(how, SATOM_I32, &job, mine);
}

/* clang-format off */
/* Every pass that a program runs, as PASS(term, fold, value type, target type). */
#define ARITHMETIC_PASSES(type) PASS(VALUE, ADD, type, type) PASS(VALUE, MUL, type, type)
#define HALF_PASSES(type) PASS(WIDENED, ADD, type, F32) PASS(WIDENED, MUL, type, F32)
#define ORDER_PASSES(type) \
    PASS(VALUE, MIN, type, type) PASS(VALUE, MAX, type, type) PASS(MATCH, MIN, type, U64)
#define FIXED_SUM_PASSES(type) PASS(SCALE, MAX, type, U32) PASS(LIMB, ADD, type, U64)
#define PASSES                                                                      \
    UNSIGNED_TYPES(ARITHMETIC_PASSES) ARITHMETIC_PASSES(F32) ARITHMETIC_PASSES(F64) \
    HALF_PASSES(F16) HALF_PASSES(BF16) NUMBER_TYPES(ORDER_PASSES)                   \
    FLOAT_TYPES(FIXED_SUM_PASSES) PASS(POSITION, MAX, U8, I64)
/* clang-format on */

#define PASS(term, fold, from, to)                                                                 \
    static uint64_t term##_##fold##_##from(const scatter_job *job, portion mine) {                 \
        const pass how = {TERM_##term, SATOM_OP_##fold, SATOM_##from, SATOM_##to};                 \
        return fold_portion_as(how, job, mine);                                                    \
    }
PASSES
#undef PASS

static uint64_t fold_portion(const scatter_job *job, portion mine) {
    const pass how = job->pass;
#define PASS(term_name, fold_name, from, to)                                                       \
    if (how.term == TERM_##term_name && how.fold == SATOM_OP_##fold_name &&                        \
        how.value_type == SATOM_##from)                                                            \
        return term_name##_##fold_name##_##from(job, mine);
    PASSES
#undef PASS
    return 0;
}

typedef struct team_pass {
    const scatter_job *job;
    uint64_t slots, target_bytes;
    char *copies; /* `stride` bytes for each thread but the first, or null */
    uint64_t stride;
    uint64_t taken;
} team_pass;

static void *target_for(const team_pass *team, int thread) {
    return team->copies && thread ? team->copies + (thread - 1) * team->stride : team->job->target;
}

static void fold_share(void *shared, worker me) {
    team_pass *team = shared;
    const satom_scatter_request *r = &team->job->request;
    const pass how = team->job->pass;
    portion mine = {{0, r->count}, {0, r->cells}, target_for(team, me.number), false};
    if (team->copies)
        mine.items = share_of(r->count, me);
    else
        mine.owned = share_of(r->cells, me);

    /* fold_directly reads a u32 index as an i32, which is the same while the target is small. */
    mine.in_batches =
        r->width > 1 || team->target_bytes > CACHED_BYTES || (!team->copies && me.team_size > 1);

    const uint64_t identity = identity_of(how.fold, how.target_type);
    if (mine.target != team->job->target)
        for (uint64_t slot = 0; slot < team->slots; ++slot)
            write_element(how.target_type, mine.target, slot, identity);
    if (mine.owned.begin < mine.owned.end)
        satom_store_add(&team->taken, fold_portion(team->job, mine), SATOM_RELAXED, SATOM_DEVICE);
}

static void merge_copies(void *shared, worker me) {
    const team_pass *team = shared;
    const pass how = team->job->pass;
    const uint64_t identity = identity_of(how.fold, how.target_type);
    const interval mine = share_of(team->slots, me);
    void *target = team->job->target;
    for (int thread = 1; thread < me.team_size; ++thread) {
        const void *copy = target_for(team, thread);
        for (uint64_t slot = mine.begin; slot < mine.end; ++slot) {
            const uint64_t term = read_element(how.target_type, copy, slot);
            if (term != identity)
                fold_into(how.fold, how.target_type, target, slot, term);
        }
    }
}

uint64_t satom_pass_cpu(satom_stream *stream, const scatter_job *job, uint64_t spare_scratch) {
    const satom_scatter_request *r = &job->request;
    const int team_size = satom_team_size(stream, r->count * r->width);
    team_pass team = {.job = job, .slots = r->cells * r->width};
    team.target_bytes = team.slots * SATOM_BYTES(job->pass.target_type);
    team.stride = DIVIDE_UP(team.target_bytes, CACHE_LINE) * CACHE_LINE;

    const uint64_t copy_bytes = team.stride * (team_size - 1);
    void *copies = NULL;
    if (copy_bytes <= LESSER(r->count * r->width * COPY_BYTES_PER_VALUE, spare_scratch) &&
        satom_stream_alloc(stream, copy_bytes, &copies) == SATOM_OK)
        team.copies = copies;

    satom_run_team(team_size, fold_share, &team);
    if (team.copies)
        satom_run_team(team_size, merge_copies, &team);
    satom_stream_free(stream, team.copies);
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
    for (batch b; next_batch(&job->request, &items, owned, &b);)
        for (uint32_t i = 0; i < b.count; ++i)
            step_row(job, b.cells[i]);
}

void satom_step_cpu(satom_stream *stream, const scatter_job *job) {
    const satom_scatter_request *r = &job->request;
    const uint64_t rows = job->by_items ? r->count : r->cells;
    satom_run_team(satom_team_size(stream, rows * r->width), step_share, (void *)job);
}
