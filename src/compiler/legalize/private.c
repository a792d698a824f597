/* Local and constant memory have no atomics, and need none: no other thread writes them. Ordinary
 * loads and stores serve at any alignment, since llc splits those that it must. */
#include "legalizer.h"

/* Not `volatile`, which PTX defines on global and shared memory alone. */
static LLVMValueRef aligned_like(LLVMValueRef instruction, LLVMValueRef ordinary) {
    LLVMSetAlignment(ordinary, LLVMGetAlignment(instruction));
    return ordinary;
}

LLVMValueRef build_private(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef instruction,
                           const translation *access) {
    if (LLVMIsAStoreInst(instruction)) {
        aligned_like(instruction,
                     LLVMBuildStore(builder, LLVMGetOperand(instruction, 0), access->pointer));
        return NULL;
    }
    LLVMValueRef old =
        aligned_like(instruction, LLVMBuildLoad2(builder, access->type, access->pointer, ""));
    if (LLVMIsALoadInst(instruction))
        return old;

    LLVMValueRef operand = LLVMGetOperand(instruction, 1), next, result = old;
    if (LLVMIsAAtomicCmpXchgInst(instruction)) {
        LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, old, operand, "");
        next = LLVMBuildSelect(builder, matches, LLVMGetOperand(instruction, 2), old, "");
        result = build_cmpxchg_result(builder, instruction, old, matches);
    } else {
        next = build_operation(state, builder, find_operation(LLVMGetAtomicRMWBinOp(instruction)),
                               old, operand);
    }
    aligned_like(instruction, LLVMBuildStore(builder, next, access->pointer));
    return result;
}
