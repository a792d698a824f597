/* A CAS loop in IR, for an atomicrmw that is outside satom's matrix. It stands in a function that
 * is inlined afterwards, because LLVM's C API cannot split a block. */
#include "legalize.h"

#include <string.h>

static LLVMValueRef declare_function(const legalizer *state, const translation *update) {
    LLVMTypeRef parameters[] = {LLVMTypeOf(update->pointer), update->type};
    LLVMValueRef function = LLVMAddFunction(state->module, "satom.update",
                                            LLVMFunctionType(update->type, parameters, 2, false));
    const unsigned inlined =
        LLVMGetEnumAttributeKindForName("alwaysinline", strlen("alwaysinline"));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(state->context, inlined, 0));
    return function;
}

LLVMValueRef make_update_function(const legalizer *state, const translation *update) {
    LLVMValueRef function = declare_function(state, update);

    /* The fences stand outside the loop, as in every emulation. */
    const satom_ordering ordering =
        satom_ordering_for(update->request.target, SATOM_READ_WRITE, update->request.order);
    translation cas = *update;
    cas.pointer = LLVMGetParam(function, 0);
    cas.request.order = ordering.qualifier ? ordering.qualifier : SATOM_RELAXED;
    translation load = cas;
    load.request.op = SATOM_OP_LOAD;
    load.request.order = SATOM_RELAXED;
    load.request.failure_order = 0;

    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(state->context, function, "");
    LLVMBasicBlockRef again = LLVMAppendBasicBlockInContext(state->context, function, "again");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(state->context, function, "done");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(state->context);

    LLVMPositionBuilderAtEnd(builder, entry);
    if (ordering.fence_before)
        build_fence(state, builder, update, SATOM_SEQ_CST);
    LLVMValueRef first = build_sequence(state, builder, &load, NULL, NULL);
    LLVMBuildBr(builder, again);

    LLVMPositionBuilderAtEnd(builder, again);
    LLVMValueRef guess = LLVMBuildPhi(builder, LLVMTypeOf(first), "guess");
    LLVMValueRef old = build_from_bits(state, builder, guess, update->type);
    LLVMValueRef next =
        build_operation(state, builder, update->looped, old, LLVMGetParam(function, 1));
    LLVMValueRef seen =
        build_sequence(state, builder, &cas, guess, build_to_bits(state, builder, next));
    LLVMAddIncoming(guess, (LLVMValueRef[]){first, seen}, (LLVMBasicBlockRef[]){entry, again}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, seen, guess, ""), done, again);

    LLVMPositionBuilderAtEnd(builder, done);
    if (ordering.fence_after)
        build_fence(state, builder, update, SATOM_SEQ_CST);
    LLVMBuildRet(builder, old);
    LLVMDisposeBuilder(builder);
    return function;
}
