/* Walks the module, and replaces each atomic instruction. */
#include "legalizer.h"

#include <stdio.h>

/* Settles the request's PTX version, and says whether it is served. */
static bool plan_request(legalizer *state, satom_lower_request *request, satom_lower_error *error) {
    satom_lower_plan plan = {.size = sizeof plan};
    if (!state->target.ptx) {
        request->target.ptx = satom_lowest_ptx(request->target.sm);
        if (satom_lower_make_plan(request, &plan, NULL) != SATOM_LOWER_OK)
            request->target.ptx = 0;
    }
    if (satom_lower_make_plan(request, &plan, error) != SATOM_LOWER_OK)
        return false;
    request->target = plan.target;
    if (plan.target.ptx > state->needed_ptx)
        state->needed_ptx = plan.target.ptx;
    return true;
}

static LLVMValueRef build_cmpxchg(const legalizer *state, LLVMBuilderRef builder,
                                  LLVMValueRef instruction, const translation *access) {
    LLVMValueRef expected = build_to_bits(state, builder, LLVMGetOperand(instruction, 1));
    LLVMValueRef desired = build_to_bits(state, builder, LLVMGetOperand(instruction, 2));
    LLVMValueRef old = build_sequence(state, builder, access, expected, desired);
    return build_cmpxchg_result(builder, instruction,
                                build_from_bits(state, builder, old, access->type),
                                LLVMBuildICmp(builder, LLVMIntEQ, old, expected, ""));
}

/* llc makes a relaxed volatile access .mmio if its PTX version has that, and .volatile if not. Only
 * llc knows the version, so the access is left to it, between the fences of the order. */
static LLVMValueRef build_mmio(const legalizer *state, LLVMBuilderRef builder,
                               const translation *access, LLVMValueRef value) {
    const int order = access->request.order;
    const unsigned bytes = SATOM_BYTES(access->request.type);
    LLVMValueRef pointer = LLVMBuildPointerCast(
        builder, access->pointer, LLVMPointerTypeInContext(state->context, NVPTX_GLOBAL), "");
    if (order == SATOM_SEQ_CST || order == SATOM_RELEASE)
        build_fence(state, builder, access, order);
    LLVMValueRef relaxed =
        value
            ? LLVMBuildStore(builder, value, pointer)
            : LLVMBuildLoad2(builder, LLVMIntTypeInContext(state->context, 8 * bytes), pointer, "");
    LLVMSetVolatile(relaxed, true);
    LLVMSetOrdering(relaxed, LLVMAtomicOrderingMonotonic);
    LLVMSetAlignment(relaxed, bytes);
    if (!value && order != SATOM_RELAXED)
        build_fence(state, builder, access, SATOM_ACQUIRE);
    return value ? NULL : relaxed;
}

/* Gives the instruction's result, if it has one. */
static LLVMValueRef build_replacement(const legalizer *state, LLVMBuilderRef builder,
                                      LLVMValueRef instruction, const translation *access) {
    if (access->is_private)
        return build_private(state, builder, instruction, access);
    if (access->looped)
        return build_loop(state, builder, instruction, access);
    const int op = access->request.op;
    if (op == SATOM_OP_CAS)
        return build_cmpxchg(state, builder, instruction, access);
    LLVMValueRef value =
        op == SATOM_OP_LOAD || op == SATOM_OP_FENCE
            ? NULL
            : build_to_bits(state, builder, LLVMGetOperand(instruction, op != SATOM_OP_STORE));
    LLVMValueRef old = access->may_be_mmio ? build_mmio(state, builder, access, value)
                                           : build_sequence(state, builder, access, NULL, value);
    return old ? build_from_bits(state, builder, old, access->type) : NULL;
}

/* Gives why the instruction cannot be lowered, or null. */
static const char *prepare(legalizer *state, LLVMValueRef instruction, translation *access,
                           satom_lower_error *error) {
    const char *problem = translate(state, instruction, access);
    if (problem || access->is_private)
        return problem;
    return plan_request(state, &access->request, error) ? NULL : error->message;
}

static bool is_served_at_device_scope(const legalizer *state, LLVMValueRef instruction) {
    legalizer narrowed = *state;
    narrowed.default_scope = SATOM_DEVICE;
    translation access;
    satom_lower_error error;
    return !prepare(&narrowed, instruction, &access, &error);
}

static bool check(legalizer *state, LLVMValueRef instruction) {
    static const char remedy[] = ". If no atomic without a syncscope synchronizes with the host or "
                                 "another GPU, set the option default-scope=device";
    translation access;
    satom_lower_error error;
    const char *problem = prepare(state, instruction, &access, &error);
    if (!problem)
        return true;
    char message[sizeof error.message + sizeof remedy];
    snprintf(message, sizeof message, "%s%s", problem,
             is_served_at_device_scope(state, instruction) ? remedy : "");
    diagnose_instruction(instruction, message);
    return false;
}

static bool replace(legalizer *state, LLVMValueRef instruction) {
    translation access;
    satom_lower_error error;
    if (prepare(state, instruction, &access, &error))
        return false;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(state->context);
    LLVMPositionBuilderBefore(builder, instruction); /* also takes its debug location */
    LLVMValueRef result = build_replacement(state, builder, instruction, &access);
    LLVMDisposeBuilder(builder);
    if (result)
        LLVMReplaceAllUsesWith(instruction, result);
    LLVMInstructionEraseFromParent(instruction);
    state->rewritten++;
    return true;
}

/* Whether the visit, which may erase the instruction, succeeds on all of them. */
static bool for_each_atomic(legalizer *state, bool (*visit)(legalizer *, LLVMValueRef)) {
    bool all_succeed = true;
    for (LLVMValueRef function = LLVMGetFirstFunction(state->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;) {
                LLVMValueRef instruction = next;
                next = LLVMGetNextInstruction(instruction);
                if (LLVMIsAtomic(instruction) && !visit(state, instruction))
                    all_succeed = false;
                if (next) /* the visit may have split the block */
                    block = LLVMGetInstructionParent(next);
            }
    return all_succeed;
}

static bool reject(legalizer *state, LLVMValueRef instruction) {
    (void)state;
    (void)instruction;
    return false;
}

bool has_atomics(legalizer *state) {
    return !for_each_atomic(state, reject);
}

bool rewrite_atomics(legalizer *state) {
    /* Nothing changes until all is checked, and replacing what was checked cannot fail. */
    return for_each_atomic(state, check) && for_each_atomic(state, replace);
}
