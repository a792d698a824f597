#include "barriers.h"
#include "bitcode.h"
#include "list.h"

#include <satom/atomic.h>
#include <satom/detail/core/hash.h>

#include <inttypes.h>

/* The codes of LLVMBitCodes.h. A `node` has those of instructions, and the last four. */
enum { NULL_CONSTANT = 2, INTEGER_CONSTANT = 4 };
enum { BINOP = 2, RET = 10, BR = 11, SWITCH = 12, UNREACHABLE = 15, CMP = 28, SELECT = 29 };
enum { FREEZE = 58, CONSTANT = 1000, PARAMETER, PLACE, EXTREME };
enum { ADD, SUB, MUL, UDIV, SDIV, UREM, SREM, SHL, LSHR, ASHR, AND, OR, XOR };
enum { TRUNC, ZEXT, SEXT };
enum { EQ = 32, NE, UGT, UGE, ULT, ULE, SGT, SGE, SLT, SLE };

/* An integer that follows from the launch. Any other value has no bits, as node 0 has none. */
typedef struct node {
    uint64_t code, detail, bits;
    uint64_t inputs[3];
    bool varies;  /* among a block's threads */
    bool decides; /* some branch */
} node;

/* The edges of a basic block are adjacent. A thread takes the first whose `label` has the value of
 * the `condition`, or else the last. */
typedef struct edge {
    uint64_t from, to, condition, label;
    bool is_last;
} edge;

typedef struct basic_block {
    bool has_barrier, is_exit;
} basic_block;

enum { REMEMBERED = 64 };

struct flow {
    LIST(node) nodes; /* by their values' numbers */
    LIST(edge) edges;
    LIST(basic_block) basic_blocks;
    LIST(uint64_t) deciding, varying; /* the nodes that decide, and those of them that vary */
    uint64_t passed[REMEMBERED];      /* hashes of launches, which any thread may read or write */

    /* For the reading alone. */
    const binary *compiled;
    bool has_barrier; /* in the basic block that has not ended */
};

static uint64_t known(const flow *f, uint64_t value) {
    return value < f->nodes.count && f->nodes.all[value].bits ? value : 0;
}

static bool define(flow *f, uint64_t value, node made) {
    const node unknown = {0};
    if (made.bits == 0 || made.bits > 64 || value < f->nodes.count)
        return true;
    bool has_room = true;
    while (has_room && f->nodes.count < value)
        has_room = PUSH(f->nodes, unknown);
    return has_room && PUSH(f->nodes, made);
}

static bool define_constant(flow *f, const instruction *next) {
    const uint64_t code = next->found->code, folded = operand(next->found, 0);
    if (code != NULL_CONSTANT && code != INTEGER_CONSTANT)
        return true;
    /* The sign is the lowest bit, and minus zero is the least integer. */
    const uint64_t number = folded == 1 ? 1ULL << 63 : folded & 1 ? -(folded >> 1) : folded >> 1;
    return define(f, next->value, (node){.code = CONSTANT, .detail = number, .bits = next->bits});
}

/* A float passes for an integer, but every way from one to a branch is unknown. */
static bool define_parameters(flow *f, uint64_t end) {
    const size_t count = f->compiled->parameter_count;
    for (size_t i = 0; i < count; ++i) {
        const parameter *each = &f->compiled->parameters[i];
        const node made = {.code = PARAMETER, .detail = i, .bits = 8ULL * each->bytes};
        if (!each->is_pointer && !define(f, end - count + i, made))
            return false;
    }
    return true;
}

/* The inputs are the instruction's operands from the `first`. */
static bool define_from(flow *f, const instruction *next, size_t first, size_t inputs, node made) {
    for (size_t i = 0; i < inputs; ++i) {
        made.inputs[i] = known(f, next->value - operand(next->found, first + i));
        if (!made.inputs[i])
            return true;
        made.varies |= f->nodes.all[made.inputs[i]].varies;
    }
    made.bits = made.bits ? made.bits : f->nodes.all[made.inputs[0]].bits;
    return define(f, next->value, made);
}

static bool define_result(flow *f, const instruction *next, size_t inputs, uint64_t bits) {
    const node made = {.code = next->found->code, .detail = operand(next->found, 2), .bits = bits};
    return define_from(f, next, 0, inputs, made);
}

static bool read_call(flow *f, const instruction *next) {
    static const uint64_t comparisons[] = {[SMIN] = SLT, [SMAX] = SGT, [UMIN] = ULT, [UMAX] = UGT};
    const built_in callee = next->callee;
    f->has_barrier |= callee == BARRIER;
    if (callee == BARRIER || callee == NOT_BUILT_IN)
        return true;
    const node extreme = {.code = EXTREME, .detail = comparisons[callee]};
    const node place = {
        .code = PLACE, .detail = callee, .bits = 64, .varies = callee == THREAD_INDEX};
    return extreme.detail ? define_from(f, next, next->first_argument, 2, extreme)
                          : define_from(f, next, next->first_argument, 1, place);
}

static bool add_edge(flow *f, uint64_t to, uint64_t condition, uint64_t label, bool is_last) {
    const edge made = {f->basic_blocks.count, to, condition, label, is_last};
    return PUSH(f->edges, made);
}

/* A branch has its targets for true and false, then the condition. Node 0 serves as false. */
static bool read_branch(flow *f, const instruction *next) {
    const record *found = next->found;
    if (found->count == 1)
        return add_edge(f, operand(found, 0), 0, 0, true);
    const uint64_t condition = known(f, next->value - operand(found, 2));
    return add_edge(f, operand(found, 1), condition, 0, false) &&
           add_edge(f, operand(found, 0), condition, 0, true);
}

/* A switch has a type, the condition and the default, then each label and its target. */
static bool read_switch(flow *f, const instruction *next) {
    const record *found = next->found;
    const uint64_t condition = known(f, next->value - operand(found, 1));
    for (size_t i = 3; i < found->count; i += 2)
        if (!add_edge(f, operand(found, i + 1), condition, known(f, operand(found, i)), false))
            return false;
    return add_edge(f, operand(found, 2), condition, 0, true);
}

static bool end_basic_block(flow *f, bool is_exit) {
    const basic_block ended = {f->has_barrier, is_exit};
    f->has_barrier = false;
    return PUSH(f->basic_blocks, ended);
}

static bool read_instruction(void *context, const instruction *next) {
    flow *f = context;
    if (next->is_constant)
        return define_constant(f, next);
    switch (next->found->code) {
    case DECLAREBLOCKS:
        return define_parameters(f, next->value);
    case FREEZE:
        return define_result(f, next, 1, 0);
    case CAST:
        return !next->bits || operand(next->found, 2) > SEXT ||
               define_result(f, next, 1, next->bits);
    case BINOP:
        return define_result(f, next, 2, 0);
    case CMP:
        return operand(next->found, 2) < EQ || define_result(f, next, 2, 1);
    case SELECT:
        return define_result(f, next, 3, 0);
    case CALL:
        return read_call(f, next);
    case BR:
        return read_branch(f, next) && end_basic_block(f, false);
    case SWITCH:
        return read_switch(f, next) && end_basic_block(f, false);
    case RET:
    case UNREACHABLE:
        return end_basic_block(f, true);
    default:
        return true;
    }
}

/* Whether a thread would wait in a basic block for another, which can reach only the `others`. */
static bool waits_alone(const flow *f, uint64_t at, const bool *others) {
    return others && !others[at] && f->basic_blocks.all[at].has_barrier;
}

/* Marks the basic blocks that a thread can reach by the edges that are not `closed`, without
 * leaving one where it waits alone. Counts those with a barrier. */
static size_t reach(const flow *f, const bool *closed, const bool *others, bool *reached) {
    memset(reached, 0, f->basic_blocks.count);
    reached[0] = true;
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < f->edges.count; ++i) {
            const edge *each = &f->edges.all[i];
            if (!closed[i] && reached[each->from] && each->to < f->basic_blocks.count &&
                !reached[each->to] && !waits_alone(f, each->from, others)) {
                reached[each->to] = true;
                again |= each->to < each->from;
            }
        }
    }
    size_t barriers = 0;
    for (size_t i = 0; i < f->basic_blocks.count; ++i)
        barriers += reached[i] && f->basic_blocks.all[i].has_barrier;
    return barriers;
}

static bool index_guards_a_barrier(const flow *f) {
    bool *closed = calloc(f->edges.count + f->basic_blocks.count, 1), guards = false;
    if (!closed)
        return false;
    bool *reached = closed + f->edges.count;
    const size_t barriers = reach(f, closed, NULL, reached);
    for (size_t i = 0; barriers && !guards && i < f->edges.count; ++i) {
        const uint64_t condition = f->edges.all[i].condition;
        closed[i] = true;
        guards = condition && f->nodes.all[condition].varies &&
                 reach(f, closed, NULL, reached) < barriers;
        closed[i] = false;
    }
    free(closed);
    return guards;
}

/* A node's inputs come before it. */
static bool list_deciding_nodes(flow *f) {
    node *nodes = f->nodes.all;
    for (const edge *each = f->edges.all; each < f->edges.all + f->edges.count; ++each)
        nodes[each->condition].decides = nodes[each->label].decides = true;
    for (size_t i = f->nodes.count; i-- > 0;)
        for (int input = 0; input < 3; ++input)
            nodes[nodes[i].inputs[input]].decides |= nodes[i].decides;
    bool has_room = true;
    for (uint64_t i = 1; has_room && i < f->nodes.count; ++i)
        if (nodes[i].decides)
            has_room = PUSH(f->deciding, i) && (!nodes[i].varies || PUSH(f->varying, i));
    return has_room;
}

void satom_flow_destroy(flow *kernel) {
    if (!kernel)
        return;
    free(kernel->nodes.all);
    free(kernel->edges.all);
    free(kernel->basic_blocks.all);
    free(kernel->deciding.all);
    free(kernel->varying.all);
    free(kernel);
}

flow *satom_read_flow(const binary *compiled) {
    flow *f = calloc(1, sizeof *f);
    if (!f)
        return NULL;
    f->compiled = compiled;
    if (satom_read_kernel(compiled, read_instruction, f) && f->edges.count &&
        index_guards_a_barrier(f) && list_deciding_nodes(f))
        return f;
    satom_flow_destroy(f);
    return NULL;
}

static int64_t as_signed(uint64_t value, uint64_t bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* What is undefined may give anything, as a valid kernel does not branch on it. */
static uint64_t combine(uint64_t operation, uint64_t a, uint64_t b, uint64_t bits) {
    const int64_t x = as_signed(a, bits), y = as_signed(b, bits);
    /* clang-format off */
    switch (operation) {
    case ADD:  return a + b;
    case SUB:  return a - b;
    case MUL:  return a * b;
    case UDIV: return b ? a / b : 0;
    case UREM: return b ? a % b : 0;
    case SDIV: return y == 0 || y == -1 ? -a : (uint64_t)(x / y);
    case SREM: return y == 0 || y == -1 ? 0 : (uint64_t)(x % y);
    case SHL:  return a << b % 64;
    case LSHR: return a >> b % 64;
    case ASHR: return (uint64_t)(x >> b % 64);
    case AND:  return a & b;
    case OR:   return a | b;
    case XOR:  return a ^ b;
    case EQ:   return a == b;
    case NE:   return a != b;
    case UGT:  return a > b;
    case UGE:  return a >= b;
    case ULT:  return a < b;
    case ULE:  return a <= b;
    case SGT:  return x > y;
    case SGE:  return x >= y;
    case SLT:  return x < y;
    case SLE:  return x <= y;
    default:   return 0; /* LLVM has no other */
    }
    /* clang-format on */
}

/* What is known of one thread's way through the kernel. */
typedef struct path {
    bool *closed;  /* by edge */
    bool *reached; /* by basic block */
} path;

typedef struct rehearsal {
    const definition *kernel;
    const satom_argument *arguments;
    uint64_t places[BARRIER][3]; /* by built_in and axis */
    uint64_t *values;
    path first, current;
    bool *reached;
} rehearsal;

static uint64_t evaluate(const rehearsal *r, const node *each) {
    const uint64_t a = r->values[each->inputs[0]], b = r->values[each->inputs[1]];
    const uint64_t bits = r->kernel->flow->nodes.all[each->inputs[0]].bits;
    uint64_t given = 0;
    switch (each->code) {
    case CONSTANT:
        return each->detail;
    case PARAMETER:
        memcpy(&given, r->arguments[each->detail].data, each->bits / 8);
        return given;
    case PLACE:
        return a < 3 ? r->places[each->detail][a] : each->detail >= BLOCK_SIZE;
    case FREEZE:
        return a;
    case CAST:
        return each->detail == SEXT ? (uint64_t)as_signed(a, bits) : a;
    case SELECT:
        return r->values[each->inputs[2]] ? a : b;
    case EXTREME:
        return combine(each->detail, a, b, bits) ? a : b;
    default:
        return combine(each->detail, a, b, bits);
    }
}

static void evaluate_all(rehearsal *r, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        const node *each = &r->kernel->flow->nodes.all[numbers[i]];
        r->values[numbers[i]] = evaluate(r, each) & UINT64_MAX >> (64 - each->bits);
    }
}

/* Closes the edges that the values rule out, and says whether that changed any. */
static bool close_edges(const rehearsal *r, bool *closed) {
    const flow *f = r->kernel->flow;
    bool changed = false, has_left = false;
    for (size_t i = 0; i < f->edges.count; ++i) {
        const edge *each = &f->edges.all[i];
        if (!each->condition)
            continue;
        const bool is_taken =
            !has_left && (each->is_last || r->values[each->condition] == r->values[each->label]);
        has_left = !each->is_last && (has_left || is_taken);
        changed |= closed[i] == is_taken;
        closed[i] = !is_taken;
    }
    return changed;
}

/* Counts the barriers that the block's first thread can reach. */
static size_t follow_first_thread(rehearsal *r) {
    const flow *f = r->kernel->flow;
    memset(r->places[THREAD_INDEX], 0, sizeof r->places[THREAD_INDEX]);
    evaluate_all(r, f->deciding.all, f->deciding.count);
    close_edges(r, r->first.closed);
    return reach(f, r->first.closed, NULL, r->first.reached);
}

/* Whether every way that one thread can take has a barrier that the other cannot reach. */
static bool must_wait_alone(const rehearsal *r, const path *one, const path *other) {
    const flow *f = r->kernel->flow;
    bool waits = false;
    reach(f, one->closed, other->reached, r->reached);
    for (size_t i = 0; i < f->basic_blocks.count; ++i) {
        if (r->reached[i] && waits_alone(f, i, other->reached))
            waits = true;
        else if (r->reached[i] && f->basic_blocks.all[i].is_exit)
            return false;
    }
    return waits;
}

/* Steps to the next place, with x the fastest. Gives false after the last. */
static bool advance(uint64_t place[3], const uint64_t sizes[3]) {
    for (int axis = 0; axis < 3; place[axis++] = 0)
        if (++place[axis] < sizes[axis])
            return true;
    return false;
}

static satom_status check_block(rehearsal *r) {
    const flow *f = r->kernel->flow;
    const uint64_t *block = r->places[BLOCK_INDEX], *grid = r->places[GRID_SIZE];
    follow_first_thread(r);
    close_edges(r, r->current.closed);
    for (uint64_t thread = 1; advance(r->places[THREAD_INDEX], r->places[BLOCK_SIZE]); ++thread) {
        evaluate_all(r, f->varying.all, f->varying.count);
        if (!close_edges(r, r->current.closed))
            continue;
        reach(f, r->current.closed, NULL, r->current.reached);
        if (must_wait_alone(r, &r->first, &r->current) ||
            must_wait_alone(r, &r->current, &r->first))
            return INVALID("%.128s: only one of threads 0 and %" PRIu64 " of block %" PRIu64
                           " can reach a barrier, and on the CPU all must: put the work under "
                           "an `if`, and the barrier outside it, with no return before",
                           r->kernel->name, thread,
                           (block[2] * grid[1] + block[1]) * grid[0] + block[0]);
    }
    return SATOM_OK;
}

/* Moves from the start of an axis to the last block whose first thread fares the same. */
static void find_bound(rehearsal *r, int axis) {
    uint64_t *place = &r->places[BLOCK_INDEX][axis], low = 0, high = r->places[GRID_SIZE][axis];
    const size_t barriers = follow_first_thread(r);
    for (*place = high - 1; *place > low; *place = low + (high - low) / 2)
        *(follow_first_thread(r) == barriers ? &low : &high) = *place;
}

/* A bound on the index cuts through the first block, or the one where bisection ends. */
static satom_status check_blocks(rehearsal *r) {
    TRY(check_block(r));
    for (int axis = 2; axis >= 0; --axis)
        find_bound(r, axis);
    return check_block(r);
}

static satom_status rehearse(const definition *kernel, const satom_launch_shape *shape,
                             const satom_argument *arguments) {
    const flow *f = kernel->flow;
    const size_t edges = f->edges.count, basic_blocks = f->basic_blocks.count;
    uint64_t *values = calloc(f->nodes.count * sizeof *values + 2 * edges + 3 * basic_blocks, 1);
    if (!values)
        return FAIL(SATOM_OUT_OF_MEMORY, "there is no memory for a launch");
    bool *closed = (bool *)(values + f->nodes.count), *reached = closed + 2 * edges;
    rehearsal r = {.kernel = kernel,
                   .arguments = arguments,
                   .values = values,
                   .first = {closed, reached},
                   .current = {closed + edges, reached + basic_blocks},
                   .reached = reached + 2 * basic_blocks};
    for (int axis = 0; axis < 3; ++axis) {
        r.places[BLOCK_SIZE][axis] = shape->block[axis];
        r.places[GRID_SIZE][axis] = shape->grid[axis];
    }
    const satom_status status = check_blocks(&r);
    free(values);
    return status;
}

static uint64_t hash_launch(const flow *f, const satom_launch_shape *shape,
                            const satom_argument *arguments) {
    uint64_t hash = satom_xxh64((const satom_u8 *)shape->grid, sizeof shape->grid, 0);
    hash = satom_xxh64((const satom_u8 *)shape->block, sizeof shape->block, hash);
    for (size_t i = 0; i < f->deciding.count; ++i) {
        const node *each = &f->nodes.all[f->deciding.all[i]];
        if (each->code == PARAMETER)
            hash = satom_xxh64(arguments[each->detail].data, each->bits / 8, hash);
    }
    return hash;
}

satom_status satom_check_barriers(const definition *kernel, const satom_launch_shape *shape,
                                  const satom_argument *arguments) {
    const uint64_t hash = hash_launch(kernel->flow, shape, arguments);
    uint64_t *passed = &kernel->flow->passed[hash % REMEMBERED];
    if (satom_load(passed, SATOM_RELAXED, SATOM_SYSTEM) == hash)
        return SATOM_OK;
    TRY(rehearse(kernel, shape, arguments));
    satom_store(passed, hash, SATOM_RELAXED, SATOM_SYSTEM);
    return SATOM_OK;
}
