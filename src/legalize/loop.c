/* A CAS loop in IR, for an atomicrmw that is outside satom's matrix. It stands in a function that
 * is inlined afterwards, because LLVM's C API cannot split a block. */
#include "legalize.h"

#include <llvm/Config/llvm-config.h>
#include <string.h>

static const char *intrinsic_for(LLVMAtomicRMWBinOp operation) {
    switch (operation) {
    case LLVMAtomicRMWBinOpMax:
        return "llvm.smax";
    case LLVMAtomicRMWBinOpMin:
        return "llvm.smin";
    case LLVMAtomicRMWBinOpFMax:
        return "llvm.maxnum";
    case LLVMAtomicRMWBinOpFMin:
        return "llvm.minnum";
#if LLVM_VERSION_MAJOR >= 21
    case LLVMAtomicRMWBinOpFMaximum:
        return "llvm.maximum";
    case LLVMAtomicRMWBinOpFMinimum:
        return "llvm.minimum";
#endif
    default:
        return "llvm.usub.sat";
    }
}

/* The cell's next value, as the LangRef defines it. */
static LLVMValueRef build_operation(LLVMModuleRef module, LLVMBuilderRef builder,
                                    LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                                    LLVMValueRef value) {
    if (operation == LLVMAtomicRMWBinOpFAdd)
        return LLVMBuildFAdd(builder, old, value, "");
    if (operation == LLVMAtomicRMWBinOpFSub)
        return LLVMBuildFSub(builder, old, value, "");
    if (operation == LLVMAtomicRMWBinOpUSubCond) {
        LLVMValueRef fits = LLVMBuildICmp(builder, LLVMIntUGE, old, value, "");
        return LLVMBuildSelect(builder, fits, LLVMBuildSub(builder, old, value, ""), old, "");
    }
    const char *name = intrinsic_for(operation);
    LLVMTypeRef type = LLVMTypeOf(old);
    LLVMValueRef intrinsic =
        LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic,
                          (LLVMValueRef[]){old, value}, 2, "");
}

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

LLVMValueRef make_update_function(const legalizer *state, const translation *update,
                                  LLVMAtomicRMWBinOp operation) {
    /* The fences stand outside the loop, as in every emulation. */
    satom_lower_request cas = update->request;
    const satom_ordering ordering = satom_ordering_for(cas.target, SATOM_READ_WRITE, cas.order);
    cas.order = ordering.qualifier ? ordering.qualifier : SATOM_RELAXED;
    satom_lower_request load = cas;
    load.op = SATOM_OP_LOAD;
    load.order = SATOM_RELAXED;
    load.failure_order = 0;
    satom_lower_request fence = load;
    fence.op = SATOM_OP_FENCE;
    fence.type = 0;
    fence.order = SATOM_SEQ_CST;

    LLVMValueRef function = declare_function(state, update);
    LLVMValueRef pointer = LLVMGetParam(function, 0);
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(state->context, function, "");
    LLVMBasicBlockRef again = LLVMAppendBasicBlockInContext(state->context, function, "again");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(state->context, function, "done");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(state->context);

    LLVMPositionBuilderAtEnd(builder, entry);
    if (ordering.fence_before)
        build_sequence(state, builder, &fence, NULL, NULL, NULL);
    LLVMValueRef first = build_sequence(state, builder, &load, pointer, NULL, NULL);
    LLVMBuildBr(builder, again);

    LLVMPositionBuilderAtEnd(builder, again);
    LLVMValueRef guess = LLVMBuildPhi(builder, LLVMTypeOf(first), "guess");
    LLVMValueRef old = build_from_bits(state, builder, guess, update->type);
    LLVMValueRef next =
        build_operation(state->module, builder, operation, old, LLVMGetParam(function, 1));
    LLVMValueRef seen =
        build_sequence(state, builder, &cas, pointer, guess, build_to_bits(state, builder, next));
    LLVMAddIncoming(guess, (LLVMValueRef[]){first, seen}, (LLVMBasicBlockRef[]){entry, again}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, seen, guess, ""), done, again);

    LLVMPositionBuilderAtEnd(builder, done);
    if (ordering.fence_after)
        build_sequence(state, builder, &fence, NULL, NULL, NULL);
    LLVMBuildRet(builder, old);
    LLVMDisposeBuilder(builder);
    return function;
}
