/* What the legalizer needs of LLVM that LLVM's C API lacks. */
#ifndef SATOM_LEGALIZE_BRIDGE_H
#define SATOM_LEGALIZE_BRIDGE_H

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives why the process's LLVM will not do, or null. */
const char *check_llvm_version(void);

/* Both go to the context's diagnostic handler. The second is an error at the instruction's place in
 * the source. */
void diagnose(LLVMContextRef context, LLVMDiagnosticSeverity severity, const char *message);
void diagnose_instruction(LLVMValueRef instruction, const char *problem);

/* LLVMGetSyncScopeID() would add the name to the context, and so to any bitcode written from it. */
LLVMBool has_syncscope(LLVMValueRef instruction, const char *name);

/* Moves the instruction and those after it to a new block, and leaves the old one without a
 * terminator. */
LLVMBasicBlockRef split_block_before(LLVMValueRef instruction, const char *name);

#ifdef __cplusplus
}
#endif

#endif
