/* Every operation of atomicrmw that the legalizer knows, as the LangRef defines it. */
#include "legalizer.h"

#include <llvm/Config/llvm-config.h>
#include <string.h>

static LLVMValueRef build_nand(LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef value,
                               const char *name) {
    return LLVMBuildNot(builder, LLVMBuildAnd(builder, old, value, ""), name);
}

static LLVMValueRef one_like(LLVMValueRef value) {
    return LLVMConstNeg(LLVMConstAllOnes(LLVMTypeOf(value)));
}

static LLVMValueRef build_uinc_wrap(LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef bound,
                                    const char *name) {
    LLVMValueRef wraps = LLVMBuildICmp(builder, LLVMIntUGE, old, bound, "");
    return LLVMBuildSelect(builder, wraps, LLVMConstNull(LLVMTypeOf(old)),
                           LLVMBuildAdd(builder, old, one_like(old), ""), name);
}

/* 0 wraps round to the top, so one comparison serves both bounds. */
static LLVMValueRef build_udec_wrap(LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef bound,
                                    const char *name) {
    LLVMValueRef less = LLVMBuildSub(builder, old, one_like(old), "");
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, less, bound, ""), less,
                           bound, name);
}

static LLVMValueRef build_usub_cond(LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef value,
                                    const char *name) {
    LLVMValueRef fits = LLVMBuildICmp(builder, LLVMIntUGE, old, value, "");
    return LLVMBuildSelect(builder, fits, LLVMBuildSub(builder, old, value, ""), old, name);
}

static const rmw_operation operations[] = {
    {LLVMAtomicRMWBinOpXchg, SATOM_OP_EXCHANGE, .build = NULL},
    {LLVMAtomicRMWBinOpAdd, SATOM_OP_ADD, .build = LLVMBuildAdd},
    {LLVMAtomicRMWBinOpSub, SATOM_OP_SUB, .build = LLVMBuildSub},
    {LLVMAtomicRMWBinOpAnd, SATOM_OP_AND, .build = LLVMBuildAnd},
    {LLVMAtomicRMWBinOpNand, SATOM_OP_NAND, .build = build_nand},
    {LLVMAtomicRMWBinOpOr, SATOM_OP_OR, .build = LLVMBuildOr},
    {LLVMAtomicRMWBinOpXor, SATOM_OP_XOR, .build = LLVMBuildXor},
    {LLVMAtomicRMWBinOpMax, SATOM_OP_MAX, .intrinsic = "llvm.smax", .is_signed = true},
    {LLVMAtomicRMWBinOpMin, SATOM_OP_MIN, .intrinsic = "llvm.smin", .is_signed = true},
    {LLVMAtomicRMWBinOpUMax, SATOM_OP_MAX, .intrinsic = "llvm.umax"},
    {LLVMAtomicRMWBinOpUMin, SATOM_OP_MIN, .intrinsic = "llvm.umin"},
    {LLVMAtomicRMWBinOpUIncWrap, SATOM_OP_INC, .build = build_uinc_wrap},
    {LLVMAtomicRMWBinOpUDecWrap, SATOM_OP_DEC, .build = build_udec_wrap},
    {LLVMAtomicRMWBinOpUSubCond, SATOM_OP_CAS, .build = build_usub_cond},
    {LLVMAtomicRMWBinOpUSubSat, SATOM_OP_CAS, .intrinsic = "llvm.usub.sat"},
    {LLVMAtomicRMWBinOpFAdd, SATOM_OP_ADD, .build = LLVMBuildFAdd},
    {LLVMAtomicRMWBinOpFSub, SATOM_OP_SUB, .build = LLVMBuildFSub},
    {LLVMAtomicRMWBinOpFMax, SATOM_OP_MAX, .intrinsic = "llvm.maxnum"},
    {LLVMAtomicRMWBinOpFMin, SATOM_OP_MIN, .intrinsic = "llvm.minnum"},
#if LLVM_VERSION_MAJOR >= 21
    {LLVMAtomicRMWBinOpFMaximum, SATOM_OP_MAXIMUM, .intrinsic = "llvm.maximum"},
    {LLVMAtomicRMWBinOpFMinimum, SATOM_OP_MINIMUM, .intrinsic = "llvm.minimum"},
#endif
};

const rmw_operation *find_operation(LLVMAtomicRMWBinOp code) {
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (operations[i].code == code)
            return &operations[i];
    return NULL;
}

LLVMValueRef build_operation(const legalizer *state, LLVMBuilderRef builder,
                             const rmw_operation *operation, LLVMValueRef old, LLVMValueRef value) {
    if (operation->op == SATOM_OP_EXCHANGE)
        return value;
    if (operation->build)
        return operation->build(builder, old, value, "");
    const unsigned id = LLVMLookupIntrinsicID(operation->intrinsic, strlen(operation->intrinsic));
    LLVMTypeRef type = LLVMTypeOf(old);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(state->module, id, &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic,
                          (LLVMValueRef[]){old, value}, 2, "");
}
