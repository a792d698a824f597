#include "verify.h"

#include "model.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The steps on one atomic unit: a cell, or one component of a vector that is added to. */
struct history {
    const struct test_case *test;
    int type;
    size_t part; /* the unit's offset in the cell */
    bool flushes;
    const struct step *const *steps;
    size_t count;
};

/* All NaNs count as one wherever arithmetic may have made them. */
static bits unit_at(const struct history *history, const void *cell) {
    bits value = 0;
    memcpy(&value, (const char *)cell + history->part, SATOM_BYTES(history->type));
    const bool computed = SATOM_IS_ARITHMETIC(history->test->op) && SATOM_IS_FLOAT(history->type);
    return computed && isnan(model_decode(history->type, value)) ? model_encode(history->type, NAN)
                                                                 : value;
}

static bits after_step(const struct history *history, const struct step *step, bits old) {
    const bits operand = unit_at(history, &step->operand);
    const int op = step->kind == STEP_RIVAL ? rival_of(history->test->op) : history->test->op;
    switch (op) {
    case SATOM_OP_LOAD:
        return old;
    case SATOM_OP_EXCHANGE:
        return operand;
    case SATOM_OP_CAS:
        return old == unit_at(history, &step->expected) ? operand : old;
    default:
        return model_apply(op, history->type, old, operand, history->flushes);
    }
}

/* A value that the unit held, in a hash table that is also a union-find forest. */
struct node {
    bits value;
    struct node *parent;
    int surplus; /* steps that arrive, less steps that leave */
};

static struct node *node_of(struct node *table, size_t size, bits value) {
    size_t slot =
        ((uint64_t)(value ^ value >> 64) * 0x9e3779b97f4a7c15 >> 32 ^ (uint64_t)value) % size;
    while (table[slot].parent && table[slot].value != value)
        slot = (slot + 1) % size;
    if (!table[slot].parent)
        table[slot] = (struct node){value, &table[slot], 0};
    return &table[slot];
}

static struct node *root_of(struct node *node) {
    while (node->parent != node)
        node = node->parent = node->parent->parent;
    return node;
}

/* Each step is an edge from the value it returned to the value it left. A serial order is a walk
 * over every edge from `first` to `last`, which exists if they are balanced and connected (Euler).
 */
static bool fits_a_serial_order(const struct history *history, bits first, bits last) {
    const size_t size = 4 * history->count + 5;
    struct node *table = calloc(size, sizeof *table);
    if (!table)
        abort();
    struct node *start = node_of(table, size, first);
    start->surplus++;
    node_of(table, size, last)->surplus--;
    bool fits = true;
    for (size_t i = 0; i < history->count; ++i) {
        const struct step *step = history->steps[i];
        const bits old = unit_at(history, &step->old);
        struct node *from = node_of(table, size, old);
        struct node *to = node_of(table, size, after_step(history, step, old));
        from->surplus--;
        to->surplus++;
        root_of(from)->parent = root_of(to);
        if (history->test->op == SATOM_OP_CAS)
            fits &= step->swapped == (old == unit_at(history, &step->expected));
    }
    for (struct node *node = table; node < table + size; ++node)
        fits &= !node->parent || (node->surplus == 0 && root_of(node) == root_of(start));
    free(table);
    return fits;
}

static bool fits(const struct history *history, bits first, bits last) {
    if (history->test->has_result)
        return fits_a_serial_order(history, first, last);
    bool stored = false;
    for (size_t i = 0; i < history->count; ++i) {
        if (history->test->op == SATOM_OP_STORE)
            stored |= last == unit_at(history, &history->steps[i]->operand);
        else
            first = after_step(history, history->steps[i], first);
    }
    return history->test->op == SATOM_OP_STORE ? stored : first == last;
}

static void show(struct complaint *complaint, const char *label, bits value) {
    const satom_u64 high = (satom_u64)(value >> 64);
    complain(complaint, " %s 0x%.0llx%0*llx", label, high, high ? 16 : 1, (satom_u64)value);
}

static bool verify_cell(struct history history, const void *before, const void *after,
                        struct complaint *complaint) {
    const struct test_case *test = history.test;
    history.type = SATOM_IS_ARITHMETIC(test->op) ? SATOM_COMPONENT_TYPE(test->type) : test->type;
    for (; history.part < (size_t)SATOM_BYTES(test->type);
         history.part += SATOM_BYTES(history.type)) {
        if (fits(&history, unit_at(&history, before), unit_at(&history, after)))
            continue;
        complain(complaint, "no serial order fits the %zu step(s) at offset %u+%zu:", history.count,
                 history.steps[0]->offset, history.part);
        show(complaint, "from", unit_at(&history, before));
        show(complaint, "to", unit_at(&history, after));
        show(complaint, "with first operand", unit_at(&history, &history.steps[0]->operand));
        show(complaint, "returning", unit_at(&history, &history.steps[0]->old));
        return false;
    }
    return true;
}

static int by_offset(const void *a, const void *b) {
    return (int)(*(const struct step *const *)a)->offset -
           (int)(*(const struct step *const *)b)->offset;
}

bool verify(const struct test_case *test, const struct workload *workload,
            const unsigned char *before, bool flushes, struct complaint *complaint) {
    const size_t total = (size_t)workload->threads * workload->rounds;
    const struct step **calls = (const struct step **)malloc(total * sizeof *calls);
    if (!calls)
        abort();
    unsigned char rest[ARENA_BYTES]; /* what the bytes outside the cells must hold */
    memcpy(rest, before, ARENA_BYTES);

    bool neighbours_kept = true;
    size_t count = 0;
    for (const struct step *step = workload->steps; step < workload->steps + total; ++step) {
        if (step->kind == STEP_SUBJECT || step->kind == STEP_RIVAL)
            calls[count++] = step;
        if (step->kind == STEP_NEIGHBOUR) {
            neighbours_kept &= step->old.lo == rest[step->offset];
            rest[step->offset] = (unsigned char)step->operand.lo;
        }
    }
    qsort((void *)calls, count, sizeof *calls, by_offset);

    bool right = true;
    for (size_t begin = 0, end = 0; begin < count && right; begin = end) {
        const unsigned offset = calls[begin]->offset;
        while (end < count && calls[end]->offset == offset)
            ++end;
        const struct history history = {
            .test = test, .flushes = flushes, .steps = calls + begin, .count = end - begin};
        right = verify_cell(history, before + offset, workload->arena + offset, complaint);
        memcpy(rest + offset, workload->arena + offset, SATOM_BYTES(test->type));
    }
    free((void *)calls);

    if (right && !(neighbours_kept && memcmp(rest, workload->arena, ARENA_BYTES) == 0))
        return complain(complaint, "a byte outside the cell changed");
    return right;
}
