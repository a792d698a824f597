/* satom-legalize: replaces LLVM's atomic instructions by satom's sequences, as inline assembly. */
#ifndef SATOM_LEGALIZE_H
#define SATOM_LEGALIZE_H

#include <satom/lower.h>

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>

/* NVPTX's address spaces (LLVM, "User Guide for NVPTX Back-end"). */
enum {
    NVPTX_GENERIC = 0,
    NVPTX_GLOBAL = 1,
    NVPTX_SHARED = 3,
    NVPTX_CONSTANT = 4,
    NVPTX_LOCAL = 5,
    NVPTX_SHARED_CLUSTER = 7
};

typedef struct legalizer {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMTargetDataRef layout;
    /* A PTX version of 0 keeps to the sm's oldest, as llc does, unless only a later one serves. */
    satom_target target;
    int needed_ptx;
    bool has_loops; /* functions from make_update_function() await inlining */
} legalizer;

/* One instruction in satom's words. */
typedef struct translation {
    satom_lower_request request;
    LLVMValueRef pointer;
    LLVMTypeRef type;
    /* The operation is outside satom's matrix, and `request` is the cas that a loop retries. */
    bool needs_loop;
} translation;

/* files.c. Each prints why it failed. The path "-" is standard input or output. */
LLVMModuleRef read_module(LLVMContextRef context, const char *path);
bool write_module(LLVMModuleRef module, const char *path);

/* request.c. Gives why the instruction cannot be lowered, or null. */
const char *translate(const legalizer *state, LLVMValueRef instruction, translation *result);

/* build.c. The request has been planned, and its values are integers of the cell's size. Gives the
 * old value, if there is one. */
LLVMValueRef build_sequence(const legalizer *state, LLVMBuilderRef builder,
                            const satom_lower_request *request, LLVMValueRef pointer,
                            LLVMValueRef expected, LLVMValueRef value);
LLVMValueRef build_to_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef value);
LLVMValueRef build_from_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef bits,
                             LLVMTypeRef type);

/* loop.c. A function of the pointer and the operand, which gives the old value. */
LLVMValueRef make_update_function(const legalizer *state, const translation *update,
                                  LLVMAtomicRMWBinOp operation);

/* rewrite.c. Prints every instruction that it cannot lower, and then gives false. */
bool legalize(legalizer *state);

#endif
