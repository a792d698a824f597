/* A CAS loop in IR, for an atomicrmw that is outside satom's matrix. */
#include "legalizer.h"

LLVMValueRef build_loop(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef instruction,
                        const translation *update) {
    /* The fences stand outside the loop, as in every emulation. */
    const satom_ordering ordering =
        satom_ordering_for(update->request.target, SATOM_READ_WRITE, update->request.order);
    translation cas = *update;
    cas.request.order = ordering.qualifier ? ordering.qualifier : SATOM_RELAXED;
    translation load = cas;
    load.request.op = SATOM_OP_LOAD;
    load.request.order = SATOM_RELAXED;
    load.request.failure_order = 0;

    LLVMBasicBlockRef before = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef done = split_block_before(instruction, "satom.done");
    LLVMBasicBlockRef again = LLVMInsertBasicBlockInContext(state->context, done, "satom.again");

    LLVMPositionBuilderAtEnd(builder, before);
    if (ordering.fence_before)
        build_fence(state, builder, update, SATOM_SEQ_CST);
    LLVMValueRef first = build_sequence(state, builder, &load, NULL, NULL);
    LLVMBuildBr(builder, again);

    LLVMPositionBuilderAtEnd(builder, again);
    LLVMValueRef guess = LLVMBuildPhi(builder, LLVMTypeOf(first), "guess");
    LLVMValueRef old = build_from_bits(state, builder, guess, update->type);
    LLVMValueRef next =
        build_operation(state, builder, update->looped, old, LLVMGetOperand(instruction, 1));
    LLVMValueRef seen =
        build_sequence(state, builder, &cas, guess, build_to_bits(state, builder, next));
    LLVMAddIncoming(guess, (LLVMValueRef[]){first, seen}, (LLVMBasicBlockRef[]){before, again}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, seen, guess, ""), done, again);

    LLVMPositionBuilderBefore(builder, instruction);
    if (ordering.fence_after)
        build_fence(state, builder, update, SATOM_SEQ_CST);
    return old;
}
