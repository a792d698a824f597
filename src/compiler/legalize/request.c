/* Puts an LLVM instruction into satom's words. */
#include "legalizer.h"

#include <string.h>

/* Gives 0, which the lowering refuses, for an ordering that is not listed. */
static int order_of(LLVMAtomicOrdering ordering) {
    switch (ordering) {
    case LLVMAtomicOrderingUnordered:
    case LLVMAtomicOrderingMonotonic:
        return SATOM_RELAXED;
    case LLVMAtomicOrderingAcquire:
        return SATOM_ACQUIRE;
    case LLVMAtomicOrderingRelease:
        return SATOM_RELEASE;
    case LLVMAtomicOrderingAcquireRelease:
        return SATOM_ACQ_REL;
    case LLVMAtomicOrderingSequentiallyConsistent:
        return SATOM_SEQ_CST;
    default:
        return 0;
    }
}

/* Gives 0 for a syncscope that NVPTX does not have. */
static int scope_of(const legalizer *state, LLVMValueRef instruction) {
    const struct {
        const char *name;
        int scope;
    } scopes[] = {{"singlethread", SATOM_THREAD},
                  {"block", SATOM_BLOCK},
                  {"cluster", SATOM_CLUSTER},
                  {"device", SATOM_DEVICE},
                  {"", state->default_scope}};
    for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i++)
        if (has_syncscope(instruction, scopes[i].name))
            return scopes[i].scope;
    return 0;
}

/* A walk from a generic pointer back to its origins. */
enum { NO_ORIGIN = -1, MAX_WALK = 64 };
typedef struct walk {
    LLVMValueRef visited[MAX_WALK];
    int count;
    bool is_cuda;
} walk;

static int space_of_argument(const walk *state, LLVMValueRef argument) {
    LLVMValueRef function = LLVMGetParamParent(argument);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != argument)
        index++;
    const unsigned byval = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    if (LLVMGetEnumAttributeAtIndex(function, index + 1, byval))
        return NVPTX_LOCAL;
    return state->is_cuda && LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv
               ? NVPTX_GLOBAL
               : NVPTX_GENERIC;
}

static LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

/* The space that a pointer lies in, by the rules that llc would have applied to the instruction.
 * It does not apply them to inline assembly, where a generic access is slower. */
static int space_of(walk *state, LLVMValueRef pointer) {
    const int declared = (int)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    if (declared != NVPTX_GENERIC)
        return declared;
    for (int i = 0; i < state->count; i++)
        if (state->visited[i] == pointer)
            return NO_ORIGIN;
    if (state->count == MAX_WALK)
        return NVPTX_GENERIC;
    state->visited[state->count++] = pointer;

    if (LLVMIsAArgument(pointer))
        return space_of_argument(state, pointer);
    const LLVMOpcode opcode = opcode_of(pointer);
    if (opcode == LLVMAlloca)
        return NVPTX_LOCAL;
    if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast)
        return space_of(state, LLVMGetOperand(pointer, 0));
    if (opcode != LLVMPHI && opcode != LLVMSelect)
        return NVPTX_GENERIC;
    int common = NO_ORIGIN;
    for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(pointer); i++) {
        const int space = space_of(state, LLVMGetOperand(pointer, (unsigned)i));
        if (space != NO_ORIGIN)
            common = common == NO_ORIGIN || common == space ? space : NVPTX_GENERIC;
    }
    return common;
}

static const char *translate_place(const legalizer *state, LLVMValueRef instruction,
                                   translation *result) {
    satom_lower_request *request = &result->request;
    walk origins = {.is_cuda = strstr(LLVMGetTarget(state->module), "-cuda") != NULL};
    const int space = space_of(&origins, result->pointer);
    request->space = space == NVPTX_GLOBAL   ? SATOM_GLOBAL
                     : space == NVPTX_SHARED ? SATOM_SHARED
                                             : SATOM_GENERIC;
    const bool is_volatile = LLVMGetVolatile(instruction);
    /* ptxas may merge or drop the ordinary accesses that thread scope gets. */
    if (is_volatile && request->scope == SATOM_THREAD)
        request->scope = SATOM_BLOCK;
    /* Such an access may be to a device's register. */
    const bool is_io = is_volatile && SATOM_BYTES(request->type) <= 8 &&
                       (request->op == SATOM_OP_LOAD || request->op == SATOM_OP_STORE);

    switch (space) {
    case NO_ORIGIN:
    case NVPTX_GENERIC:
        if (is_io) /* as llc's generic .volatile is */
            request->scope = SATOM_SYSTEM;
        result->may_be_private = request->scope != SATOM_THREAD;
        return NULL;
    case NVPTX_GLOBAL:
        result->may_be_mmio = is_io;
        return NULL;
    case NVPTX_SHARED:
        return NULL;
    case NVPTX_SHARED_CLUSTER:
        return satom_has(satom_make_target(state->target.sm, satom_lowest_ptx(state->target.sm)),
                         SATOM_FEATURE_CLUSTERS)
                   ? NULL
                   : "the target has no clusters, and so no address space 7; use sm_90 or later";
    case NVPTX_CONSTANT:
    case NVPTX_LOCAL:
        result->is_private = true;
        return space == NVPTX_CONSTANT && request->op != SATOM_OP_LOAD
                   ? "constant memory (address space 4) cannot be written"
                   : NULL;
    default:
        return "this address space has no atomics; use 0, 1, 3, 5 or 7";
    }
}

static bool may_flush_subnormals(LLVMValueRef instruction) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    const char *mode = string_attribute(function, "denormal-fp-math-f32");
    return strcmp(mode, "preserve-sign") == 0 || strcmp(mode, "preserve-sign,preserve-sign") == 0;
}

static const char *translate_update(LLVMValueRef instruction, translation *result) {
    satom_lower_request *request = &result->request;
    const rmw_operation *operation = find_operation(LLVMGetAtomicRMWBinOp(instruction));
    if (!operation)
        return "this atomicrmw operation is newer than the legalizer";
    const int op = request->op = operation->op;
    if (op == SATOM_OP_EXCHANGE)
        return NULL;

    const bool is_vector = LLVMGetTypeKind(result->type) == LLVMVectorTypeKind;
    int kind = SATOM_KIND_FLOAT;
    switch (LLVMGetTypeKind(is_vector ? LLVMGetElementType(result->type) : result->type)) {
    case LLVMIntegerTypeKind:
        kind = operation->is_signed ? SATOM_KIND_SIGNED : SATOM_KIND_UNSIGNED;
        break;
    case LLVMBFloatTypeKind:
        kind = SATOM_KIND_BFLOAT;
        break;
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        break;
    default:
        return "NVPTX has no arithmetic on this type";
    }

    const int type = SATOM_TYPE(kind, SATOM_BYTES(request->type), 1);
    /* satom's f32 add and sub are the hardware's, which flush subnormals. LLVM's keep them. */
    const bool is_exact = type == SATOM_F32 && !may_flush_subnormals(instruction);
    if (is_exact && op == SATOM_OP_ADD)
        request->op = SATOM_OP_ADD_EXACT;
    /* LLVM updates a vector as a whole, where satom's vectors go component by component. */
    if (op == SATOM_OP_CAS || (is_exact && op == SATOM_OP_SUB) || is_vector ||
        !satom_lower_word(SATOM_LOWER_TYPES, type)) {
        result->looped = operation;
        request->op = SATOM_OP_CAS;
        request->failure_order = SATOM_RELAXED;
    } else {
        request->type = type;
    }
    return NULL;
}

static const char *translate_access(const legalizer *state, LLVMValueRef instruction,
                                    translation *result) {
    satom_lower_request *request = &result->request;
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const bool is_store = opcode == LLVMStore;
    result->pointer = LLVMGetOperand(instruction, is_store);
    result->type =
        LLVMTypeOf(opcode == LLVMLoad ? instruction : LLVMGetOperand(instruction, !is_store));

    if (LLVMGetTypeKind(result->type) == LLVMScalableVectorTypeKind)
        return "NVPTX has no scalable vectors";
    const unsigned long long bits = LLVMSizeOfTypeInBits(state->layout, result->type);
    if (bits < 8 || bits > 128 || (bits & (bits - 1)))
        return "an atomic has 1, 2, 4, 8 or 16 bytes";
    request->type = SATOM_UNSIGNED_TYPE((int)bits / 8);

    request->op = opcode == LLVMLoad ? SATOM_OP_LOAD : is_store ? SATOM_OP_STORE : SATOM_OP_CAS;
    const char *problem = opcode == LLVMAtomicRMW ? translate_update(instruction, result) : NULL;
    if (!problem)
        problem = translate_place(state, instruction, result);
    if (!problem && !result->is_private && LLVMGetAlignment(instruction) < bits / 8)
        return "it is aligned to less than its size, and no atomic can serve that without a lock";
    return problem;
}

const char *translate(const legalizer *state, LLVMValueRef instruction, translation *result) {
    *result = (translation){.request = {.size = sizeof result->request,
                                        .target = state->target,
                                        .op = SATOM_OP_FENCE,
                                        .scope = scope_of(state, instruction)}};
    satom_lower_request *request = &result->request;
    if (!request->scope)
        return "unknown syncscope; NVPTX has \"singlethread\", \"block\", \"cluster\", \"device\", "
               "and system scope, which has no name";
    if (LLVMIsAAtomicCmpXchgInst(instruction)) {
        request->order = order_of(LLVMGetCmpXchgSuccessOrdering(instruction));
        request->failure_order = order_of(LLVMGetCmpXchgFailureOrdering(instruction));
    } else {
        request->order = order_of(LLVMGetOrdering(instruction));
    }
    return LLVMIsAFenceInst(instruction) ? NULL : translate_access(state, instruction, result);
}
