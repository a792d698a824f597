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

/* An operation of atomicrmw. Either `build` or `intrinsic` gives the cell's next value. */
typedef struct rmw_operation {
    LLVMAtomicRMWBinOp code;
    int op; /* satom's, or SATOM_OP_CAS if it has none */
    LLVMValueRef (*build)(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *name);
    const char *intrinsic;
    bool is_signed;
} rmw_operation;

/* One instruction in satom's words. */
typedef struct translation {
    satom_lower_request request;
    LLVMValueRef pointer;
    LLVMTypeRef type;
    /* Set for an update outside satom's matrix. `request` is then the cas that a loop retries. */
    const rmw_operation *looped;
    bool may_be_private; /* the pointer is generic, and only a test at run time can tell */
    bool may_be_mmio;    /* a volatile load or store of global memory */
} translation;

/* files.c. Each prints why it failed. The path "-" is standard input or output. */
LLVMModuleRef read_module(LLVMContextRef context, const char *path);
bool write_module(LLVMModuleRef module, const char *path);

/* request.c. Gives why the instruction cannot be lowered, or null. */
const char *translate(const legalizer *state, LLVMValueRef instruction, translation *result);

/* operations.c. Gives null for an operation that is newer than this program. */
const rmw_operation *find_operation(LLVMAtomicRMWBinOp code);
LLVMValueRef build_operation(const legalizer *state, LLVMBuilderRef builder,
                             const rmw_operation *operation, LLVMValueRef old, LLVMValueRef value);

/* build.c. The request has been planned, and its values are integers of the cell's size. Gives the
 * old value, if there is one. */
LLVMValueRef build_sequence(const legalizer *state, LLVMBuilderRef builder,
                            const translation *access, LLVMValueRef expected, LLVMValueRef value);
/* A fence at the access's scope. */
void build_fence(const legalizer *state, LLVMBuilderRef builder, const translation *access,
                 int order);
LLVMValueRef build_to_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef value);
LLVMValueRef build_from_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef bits,
                             LLVMTypeRef type);

/* loop.c. A function of the pointer and the operand, which gives the old value. */
LLVMValueRef make_update_function(const legalizer *state, const translation *update);

/* rewrite.c. Prints every instruction that it cannot lower, and then gives false. */
bool legalize(legalizer *state);

#endif
