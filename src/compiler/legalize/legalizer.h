/* Replaces LLVM's atomic instructions by satom's sequences, as inline assembly. */
#ifndef SATOM_LEGALIZER_H
#define SATOM_LEGALIZER_H

#include "bridge.h"
#include "target.h"

#include <satom/legalize.h>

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
    int default_scope;
    int needed_ptx;
    size_t rewritten;
} legalizer;

/* An operation of atomicrmw. But for xchg, `build` or `intrinsic` gives the cell's next value. */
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
    bool is_private;     /* the cell is in local or constant memory */
    bool may_be_private; /* the pointer is generic, and only a test at run time can tell */
    bool may_be_mmio;    /* a volatile load or store of global memory */
} translation;

/* request.c. Gives why the instruction cannot be lowered, or null. */
const char *translate(const legalizer *state, LLVMValueRef instruction, translation *result);

/* operations.c. Gives null for an operation that is newer than this library. */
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
/* A cmpxchg's pair. */
LLVMValueRef build_cmpxchg_result(LLVMBuilderRef builder, LLVMValueRef instruction,
                                  LLVMValueRef old, LLVMValueRef succeeded);

/* loop.c and private.c. Each builds before the instruction, and gives its result, if it has one. */
LLVMValueRef build_loop(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef instruction,
                        const translation *update);
LLVMValueRef build_private(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef instruction,
                           const translation *access);

/* rewrite.c. If any instruction cannot be lowered, it diagnoses each, and changes nothing. */
bool rewrite_atomics(legalizer *state);
bool has_atomics(legalizer *state);

#endif
