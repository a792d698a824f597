#include "bitcode.h"
#include "list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The codes of LLVMBitCodes.h, which never change their meaning. */
enum { MODULE = 8, CONSTANTS = 11, BODY = 12, TYPES = 17, STRTAB = 23 };
enum { GLOBALVAR = 7, FUNCTION = 8, ALIAS = 14, IFUNC = 15 };
enum { SETTYPE = 1 };
enum { ALLOCA = 19, CALL_HAS_FMF = 1 << 17 };
enum {
    TYPE_NUMENTRY = 1,
    TYPE_VOID = 2,
    TYPE_FLOAT = 3,
    TYPE_INTEGER = 7,
    TYPE_HALF = 10,
    TYPE_ARRAY = 11,
    TYPE_VECTOR = 12,
    TYPE_STRUCT_ANON = 18,
    TYPE_STRUCT_NAME = 19,
    TYPE_STRUCT_NAMED = 20,
    TYPE_FUNCTION = 21,
    TYPE_BFLOAT = 23
};

/* Records of a body that define no value: terminators, stores, fences, and notes on other ones. */
static const unsigned char valueless[] = {10, 11, 12, 15, 31, 33, 35, 36, 44,
                                          45, 55, 60, 61, 62, 63, 64, 65};

typedef struct type {
    uint64_t bytes, alignment, parameters;
    uint64_t bits; /* of an integer */
    bool is_void;  /* or is a function that returns that */
} type;

typedef struct global {
    uint64_t name, name_bytes, type;
    bool is_variable, has_body;
    uint64_t local_bytes;
    size_t first_call, call_count;
    enum { UNSEEN, BEING_WALKED, WALKED } state;
} global;

/* Values are numbered: globals, then constants, and in a body its parameters, constants and
 * results.
 */
typedef struct module {
    LIST(type) types;
    LIST(global) globals;
    LIST(uint64_t) callees;
    uint64_t constants, next_value;
    global *body;      /* the function being read */
    const char *names; /* they come last, so null means that the reading failed */
    size_t names_bytes;
} module;

static type type_at(const module *m, uint64_t index) {
    return index < m->types.count ? m->types.all[index] : (type){.alignment = 1};
}

static uint64_t round_up(uint64_t bytes, uint64_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

/* A number or a vector fills a power of two. */
static type scalar(uint64_t bytes) {
    uint64_t filled = 1;
    while (filled < bytes && filled <= UINT32_MAX)
        filled *= 2;
    return (type){.bytes = filled, .alignment = filled};
}

static type structure(const module *m, const record *found) {
    const bool is_packed = operand(found, 0);
    type whole = {.alignment = 1};
    for (size_t i = 1; i < found->count; ++i) {
        const type member = type_at(m, found->operands[i]);
        const uint64_t alignment = is_packed ? 1 : member.alignment;
        whole.bytes = round_up(whole.bytes, alignment) + member.bytes;
        whole.alignment = alignment > whole.alignment ? alignment : whole.alignment;
    }
    whole.bytes = round_up(whole.bytes, whole.alignment);
    return whole;
}

static type read_type(const module *m, const record *found) {
    const uint64_t count = operand(found, 0);
    const type inner = type_at(m, operand(found, 1));
    switch (found->code) {
    case TYPE_VOID:
        return (type){.alignment = 1, .is_void = true};
    case TYPE_FUNCTION:
        return (type){.alignment = 1, .is_void = inner.is_void, .parameters = found->count - 2};
    case TYPE_ARRAY:
        return (type){.bytes = count * inner.bytes, .alignment = inner.alignment};
    case TYPE_STRUCT_ANON:
    case TYPE_STRUCT_NAMED:
        return structure(m, found);
    case TYPE_VECTOR:
        return scalar(count * inner.bytes);
    case TYPE_INTEGER: {
        type integer = scalar((count + 7) / 8);
        integer.bits = count;
        return integer;
    }
    case TYPE_HALF:
    case TYPE_BFLOAT:
        return scalar(2);
    case TYPE_FLOAT:
        return scalar(4);
    default:
        return scalar(8); /* a double, a pointer, or what no variable can be */
    }
}

static bool read_global(module *m, const record *found) {
    if (found->code != GLOBALVAR && found->code != FUNCTION && found->code != ALIAS &&
        found->code != IFUNC)
        return true;
    const global made = {.name = operand(found, 0),
                         .name_bytes = operand(found, 1),
                         .type = operand(found, 2),
                         .is_variable = found->code == GLOBALVAR && !(operand(found, 3) & 1),
                         .has_body = found->code == FUNCTION && !operand(found, 4)};
    if (m->body) /* which points into the list */
        return false;
    return PUSH(m->globals, made);
}

/* Bodies come in the order of their functions. */
static bool start_body(module *m) {
    size_t next = m->body ? (size_t)(m->body - m->globals.all) + 1 : 0;
    while (next < m->globals.count && !m->globals.all[next].has_body)
        ++next;
    if (next == m->globals.count)
        return false;
    m->body = &m->globals.all[next];
    m->body->first_call = m->callees.count;
    m->next_value = m->globals.count + m->constants + type_at(m, m->body->type).parameters;
    return true;
}

/* Where a call has its signature. The callee and the arguments follow. */
static size_t signature_at(const record *call) {
    return operand(call, 1) & CALL_HAS_FMF ? 3 : 2;
}

static bool read_call(module *m, const record *found) {
    const size_t at = signature_at(found);
    const uint64_t signature = operand(found, at), callee = m->next_value - operand(found, at + 1);
    m->next_value += !type_at(m, signature).is_void;
    if (callee >= m->globals.count || m->globals.all[callee].type != signature)
        return true;
    ++m->body->call_count;
    return PUSH(m->callees, callee);
}

static bool read_instruction(module *m, const record *found) {
    if (found->code == DECLAREBLOCKS)
        return start_body(m);
    if (!m->body)
        return false;
    if (found->code == CALL)
        return read_call(m, found);
    if (found->code == ALLOCA)
        m->body->local_bytes += type_at(m, operand(found, 0)).bytes;
    m->next_value += !memchr(valueless, (int)found->code, sizeof valueless);
    return true;
}

static bool visit(void *context, const record *found) {
    module *m = context;
    switch (found->block) {
    case MODULE:
        return read_global(m, found);
    case BODY:
        return read_instruction(m, found);
    case TYPES: {
        const type made = read_type(m, found);
        if (found->code == TYPE_NUMENTRY || found->code == TYPE_STRUCT_NAME)
            break;
        return PUSH(m->types, made);
    }
    case CONSTANTS:
        *(m->body ? &m->next_value : &m->constants) += found->code != SETTYPE;
        break;
    case STRTAB:
        m->names = found->blob;
        m->names_bytes = found->blob_bytes;
        return false;
    default:
        break;
    }
    return true;
}

/* A pattern may end with a star. */
static bool is_named(const module *m, uint64_t index, const char *pattern) {
    if (index >= m->globals.count)
        return false;
    const global *each = &m->globals.all[index];
    const size_t length = strcspn(pattern, "*");
    return (pattern[length] ? each->name_bytes >= length : each->name_bytes == length) &&
           each->name + length <= m->names_bytes &&
           memcmp(m->names + each->name, pattern, length) == 0;
}

/* LLVM's intrinsics, and PoCL's min and max of int, long, uint and ulong. */
static built_in built_in_at(const module *m, uint64_t index) {
    static const char *const names[NOT_BUILT_IN][3] = {
        [THREAD_INDEX] = {"_Z12get_local_idj"},
        [BLOCK_INDEX] = {"_Z12get_group_idj"},
        [BLOCK_SIZE] = {"_Z14get_local_sizej"},
        [GRID_SIZE] = {"_Z14get_num_groupsj"},
        [BARRIER] = {"_Z7barrierj"},
        [SMIN] = {"llvm.smin.i*", "_Z7_cl_minii", "_Z7_cl_minll"},
        [SMAX] = {"llvm.smax.i*", "_Z7_cl_maxii", "_Z7_cl_maxll"},
        [UMIN] = {"llvm.umin.i*", "_Z7_cl_minjj", "_Z7_cl_minmm"},
        [UMAX] = {"llvm.umax.i*", "_Z7_cl_maxjj", "_Z7_cl_maxmm"}};
    for (built_in each = THREAD_INDEX; each != NOT_BUILT_IN; ++each)
        for (int i = 0; i < 3 && names[each][i]; ++i)
            if (is_named(m, index, names[each][i]))
                return each;
    return NOT_BUILT_IN;
}

/* Adds the callees' variables to the caller's, as inlining would. Gives a function on a cycle, or
 * null. */
static const global *walk(const module *m, global *caller) {
    if (caller->state != UNSEEN)
        return caller->state == BEING_WALKED ? caller : NULL;
    caller->state = BEING_WALKED;
    for (size_t i = 0; i < caller->call_count; ++i) {
        global *callee = &m->globals.all[m->callees.all[caller->first_call + i]];
        const global *recursive = walk(m, callee);
        if (recursive)
            return recursive;
        caller->local_bytes += callee->local_bytes;
    }
    caller->state = WALKED;
    return NULL;
}

static size_t count_barriers(const module *m, const global *caller) {
    size_t count = 0;
    for (size_t i = 0; i < caller->call_count; ++i)
        count += built_in_at(m, m->callees.all[caller->first_call + i]) == BARRIER;
    return count;
}

static kernel_needs needs_of(const module *m, const char *kernel) {
    kernel_needs needs = {.calls = m->callees.count};
    const size_t length = strlen(kernel);
    for (size_t i = 0; i < m->globals.count; ++i) {
        const global *each = &m->globals.all[i];
        if (each->name > m->names_bytes || each->name_bytes > m->names_bytes - each->name)
            return needs;
    }
    for (size_t i = 0; i < m->globals.count && !*needs.recursive; ++i) {
        global *each = &m->globals.all[i];
        const global *recursive = walk(m, each);
        if (recursive)
            snprintf(needs.recursive, sizeof needs.recursive, "%.*s", (int)recursive->name_bytes,
                     m->names + recursive->name);
        const size_t barriers = count_barriers(m, each);
        needs.barriers = barriers > needs.barriers ? barriers : needs.barriers;
        if (each->name_bytes < length || memcmp(m->names + each->name, kernel, length) != 0)
            continue;
        if (each->name_bytes == length) {
            needs.local_bytes = each->local_bytes;
        } else if (each->is_variable && m->names[each->name + length] == '.') {
            /* clang names a shared array kernel.array. */
            needs.shared_bytes += type_at(m, each->type).bytes;
        }
    }
    return needs;
}

static void read_module(const binary *compiled, record_visitor *visitor, void *context) {
    const uint32_t blocks = 1 << MODULE | 1 << CONSTANTS | 1 << BODY | 1 << TYPES | 1 << STRTAB;
    satom_read_bitstream(compiled->code, compiled->code_bytes, blocks, visitor, context);
}

static void clear(module *m) {
    free(m->types.all);
    free(m->globals.all);
    free(m->callees.all);
}

kernel_needs satom_read_needs(const binary *compiled, const char *kernel) {
    module m = {0};
    read_module(compiled, visit, &m);
    const kernel_needs needs = m.names ? needs_of(&m, kernel) : (kernel_needs){0};
    clear(&m);
    return needs;
}

/* The names come last, so a body is found in a second reading. */
typedef struct second_reading {
    module first, second;
    const char *kernel;
    uint64_t constant_bits;
    instruction_visitor *visit;
    void *context;
} second_reading;

static bool visit_again(void *context, const record *found) {
    second_reading *reading = context;
    module *m = &reading->second;
    instruction made = {.found = found,
                        .is_constant = found->block == CONSTANTS,
                        .value = m->body ? m->next_value : m->globals.count + m->constants};
    if (!visit(m, found))
        return false;
    if (found->block != CONSTANTS && found->block != BODY)
        return true;
    if (m->body &&
        !is_named(&reading->first, (uint64_t)(m->body - m->globals.all), reading->kernel))
        return true;
    if (made.is_constant) {
        if (found->code == SETTYPE)
            reading->constant_bits = type_at(m, operand(found, 0)).bits;
        made.bits = reading->constant_bits;
    } else if (found->code == DECLAREBLOCKS) {
        made.value = m->next_value;
    } else if (found->code == CAST) {
        made.bits = type_at(m, operand(found, 1)).bits;
    } else if (found->code == CALL) {
        const size_t at = signature_at(found);
        made.callee = built_in_at(&reading->first, made.value - operand(found, at + 1));
        made.first_argument = at + 2;
    }
    return reading->visit(reading->context, &made);
}

bool satom_read_kernel(const binary *compiled, instruction_visitor *visitor, void *context) {
    second_reading reading = {.kernel = compiled->symbol, .visit = visitor, .context = context};
    read_module(compiled, visit, &reading.first);
    if (reading.first.names)
        read_module(compiled, visit_again, &reading);
    clear(&reading.first);
    clear(&reading.second);
    return reading.second.names != NULL;
}
