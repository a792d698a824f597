#include "barriers.h"
#include "bitcode.h"
#include "list.h"

#include <inttypes.h>

/* The codes of LLVMBitCodes.h. A `node` has those of instructions, and the last three. */
enum { NULL_CONSTANT = 2, INTEGER_CONSTANT = 4 };
enum { BINOP = 2, RET = 10, BR = 11, SWITCH = 12, UNREACHABLE = 15, CMP = 28, SELECT = 29 };
enum { FREEZE = 58, CONSTANT = 1000, PARAMETER, PLACE };
enum { ADD, SUB, MUL, UDIV, SDIV, UREM, SREM, SHL, LSHR, ASHR, AND, OR, XOR };
enum { TRUNC, ZEXT, SEXT };
enum { EQ = 32, NE, UGT, UGE, ULT, ULE, SGT, SGE, SLT, SLE };

/* An integer that follows from the launch. Any other value has no bits, as node 0 has none. */
typedef struct node {
    uint64_t code, detail, bits;
    uint64_t inputs[3];
    bool varies; /* among a block's threads */
} node;

typedef struct edge {
    uint64_t from, to, condition;
    bool when;
} edge;

struct flow {
    LIST(node) nodes; /* by their values' numbers */
    LIST(edge) edges;
    LIST(uint64_t) barriers; /* their basic blocks */
    uint64_t basic_blocks;
    const binary *compiled;
};

static uint64_t known(const flow *f, uint64_t value) {
    return value < f->nodes.count && f->nodes.all[value].bits ? value : 0;
}

static bool define(flow *f, uint64_t value, node made) {
    const node unknown = {0};
    if (made.bits == 0 || made.bits > 64 || value < f->nodes.count)
        return true;
    while (f->nodes.count < value)
        if (!PUSH(f->nodes, unknown))
            return false;
    return PUSH(f->nodes, made);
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

static bool define_result(flow *f, const instruction *next, size_t inputs, uint64_t bits) {
    node made = {.code = next->found->code, .detail = operand(next->found, 2)};
    for (size_t i = 0; i < inputs; ++i) {
        made.inputs[i] = known(f, next->value - operand(next->found, i));
        if (!made.inputs[i])
            return true;
        made.varies |= f->nodes.all[made.inputs[i]].varies;
    }
    made.bits = bits ? bits : f->nodes.all[made.inputs[0]].bits;
    return define(f, next->value, made);
}

static bool read_call(flow *f, const instruction *next) {
    if (next->callee == BARRIER)
        return PUSH(f->barriers, f->basic_blocks);
    const node place = {.code = PLACE,
                        .detail = next->callee,
                        .bits = 64,
                        .inputs = {known(f, next->argument)},
                        .varies = next->callee == THREAD_INDEX};
    return next->callee == NOT_BUILT_IN || !place.inputs[0] || define(f, next->value, place);
}

/* A branch lists its targets first, and a switch has one in every other place from the third. */
static bool end_basic_block(flow *f, const instruction *next) {
    const record *found = next->found;
    const bool is_switch = found->code == SWITCH;
    const size_t end = is_switch ? found->count : found->code == BR ? 1 + (found->count > 1) : 0;
    edge made = {.from = f->basic_blocks++};
    if (found->code == BR && found->count > 1)
        made.condition = known(f, next->value - operand(found, 2));
    for (size_t i = is_switch ? 2 : 0; i < end; i += is_switch ? 2 : 1) {
        made.to = operand(found, i);
        made.when = i == 0;
        if (!PUSH(f->edges, made))
            return false;
    }
    return true;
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
    case RET:
    case BR:
    case SWITCH:
    case UNREACHABLE:
        return end_basic_block(f, next);
    default:
        return true;
    }
}

/* Counts the barriers that a thread can reach, and marks the basic blocks. Without `values`, every
 * edge but `closed` is open. */
static size_t reach(const flow *f, const uint64_t *values, const edge *closed, bool *reached) {
    memset(reached, 0, f->basic_blocks);
    reached[0] = true;
    for (bool again = true; again;) {
        again = false;
        for (const edge *each = f->edges.all; each < f->edges.all + f->edges.count; ++each)
            if (reached[each->from] && each->to < f->basic_blocks && !reached[each->to] &&
                each != closed &&
                !(values && each->condition && (values[each->condition] != 0) != each->when)) {
                reached[each->to] = true;
                again |= each->to < each->from;
            }
    }
    size_t count = 0;
    for (size_t i = 0; i < f->barriers.count; ++i)
        count += reached[f->barriers.all[i]];
    return count;
}

static bool index_guards_a_barrier(const flow *f) {
    bool *reached = malloc(f->basic_blocks), guards = false;
    for (size_t i = 0; reached && !guards && i < f->edges.count; ++i) {
        const edge *each = &f->edges.all[i];
        guards = each->condition && f->nodes.all[each->condition].varies &&
                 reach(f, NULL, each, reached) < f->barriers.count;
    }
    free(reached);
    return guards;
}

void satom_flow_destroy(flow *kernel) {
    if (!kernel)
        return;
    free(kernel->nodes.all);
    free(kernel->edges.all);
    free(kernel->barriers.all);
    free(kernel);
}

flow *satom_read_flow(const binary *compiled) {
    flow *f = calloc(1, sizeof *f);
    if (!f)
        return NULL;
    f->compiled = compiled;
    if (satom_read_kernel(compiled, read_instruction, f) && f->barriers.count &&
        index_guards_a_barrier(f))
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

typedef struct rehearsal {
    const definition *kernel;
    const satom_argument *arguments;
    uint64_t places[BARRIER][3]; /* by built_in and axis */
    uint64_t *values;
    bool *reached, *reached_by_first;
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
    default:
        return combine(each->detail, a, b, bits);
    }
}

static void place_at(uint64_t index, const uint64_t sizes[3], uint64_t place[3]) {
    for (int axis = 0; axis < 3; index /= sizes[axis++])
        place[axis] = index % sizes[axis];
}

/* Gives how many barriers the block's threads can reach, if they all can reach the same. */
static satom_status check_block(rehearsal *r, uint64_t block, size_t *barriers) {
    const flow *f = r->kernel->flow;
    const uint64_t *sizes = r->places[BLOCK_SIZE];
    place_at(block, r->places[GRID_SIZE], r->places[BLOCK_INDEX]);
    for (uint64_t thread = 0; thread < sizes[0] * sizes[1] * sizes[2]; ++thread) {
        place_at(thread, sizes, r->places[THREAD_INDEX]);
        for (size_t i = 0; i < f->nodes.count; ++i) {
            const node *each = &f->nodes.all[i];
            if (thread ? each->varies : each->bits != 0)
                r->values[i] = evaluate(r, each) & UINT64_MAX >> (64 - each->bits);
        }
        *barriers = reach(f, r->values, NULL, thread ? r->reached : r->reached_by_first);
        for (size_t i = 0; thread && i < f->barriers.count; ++i)
            if (r->reached[f->barriers.all[i]] != r->reached_by_first[f->barriers.all[i]])
                return INVALID("%.128s: only one of threads 0 and %" PRIu64 " of block %" PRIu64
                               " can reach a barrier, and on the CPU all must: put the work under "
                               "an `if`, and the barrier outside it, with no return before",
                               r->kernel->name, thread, block);
    }
    return SATOM_OK;
}

/* A bound on the index falls in the first block, the last, or where a bisection finds it. */
static satom_status check_blocks(rehearsal *r) {
    const uint64_t *sizes = r->places[GRID_SIZE];
    uint64_t low = 0, high = sizes[0] * sizes[1] * sizes[2] - 1;
    size_t at_low = 0, at_high = 0, at_middle = 0;
    TRY(check_block(r, low, &at_low));
    TRY(check_block(r, high, &at_high));
    while (at_low != at_high && high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;
        TRY(check_block(r, middle, &at_middle));
        *(at_middle == at_low ? &low : &high) = middle;
    }
    return SATOM_OK;
}

satom_status satom_check_barriers(const definition *kernel, const satom_launch_shape *shape,
                                  const satom_argument *arguments) {
    const flow *f = kernel->flow;
    rehearsal r = {.kernel = kernel,
                   .arguments = arguments,
                   .values = calloc(f->nodes.count, sizeof *r.values),
                   .reached = malloc(f->basic_blocks),
                   .reached_by_first = malloc(f->basic_blocks)};
    for (int axis = 0; axis < 3; ++axis) {
        r.places[BLOCK_SIZE][axis] = shape->block[axis];
        r.places[GRID_SIZE][axis] = shape->grid[axis];
    }
    const satom_status status = r.values && r.reached && r.reached_by_first
                                    ? check_blocks(&r)
                                    : FAIL(SATOM_OUT_OF_MEMORY, "there is no memory for a launch");
    free(r.values);
    free(r.reached);
    free(r.reached_by_first);
    return status;
}
