/* What a kernel needs, read from the LLVM bitcode in an OpenCL program's binary. PoCL before 7 ends
 * the process on recursion, several runtimes miscount shared arrays, and none reports local
 * variables. Some builds hide their LLVM, so it cannot be asked. */
#ifndef SATOM_JIT_OPENCL_BITCODE_H
#define SATOM_JIT_OPENCL_BITCODE_H

#include "bitstream.h"
#include "jit/definition.h"

typedef struct kernel_needs {
    uint64_t shared_bytes;
    uint64_t local_bytes; /* of one thread */
    size_t barriers;      /* the most in any one function of the program */
    size_t calls;         /* in the whole program */
    char recursive[128];  /* a function anywhere in the program that reaches itself, or empty */
} kernel_needs;

/* Gives zeros for a binary whose bitcode it cannot read. */
kernel_needs satom_read_needs(const binary *compiled, const char *kernel);

/* The codes of LLVMBitCodes.h. */
enum { DECLAREBLOCKS = 1, CAST = 3, CALL = 34 };

typedef enum built_in {
    THREAD_INDEX,
    BLOCK_INDEX,
    BLOCK_SIZE,
    GRID_SIZE,
    BARRIER,
    SMIN,
    SMAX,
    UMIN,
    UMAX,
    NOT_BUILT_IN
} built_in;

typedef struct instruction {
    const record *found;
    bool is_constant;
    uint64_t value; /* the number of its result, from which its operands count back */
    uint64_t bits;  /* of a constant or a cast, if that is an integer */
    built_in callee;
    size_t first_argument; /* among a call's operands */
} instruction;

/* Gives false to stop the reading. */
typedef bool instruction_visitor(void *context, const instruction *next);

/* Visits the program's constants, then the kernel's DECLAREBLOCKS, whose `value` follows the
 * parameters', then its constants and instructions. Says whether it read them all. */
bool satom_read_kernel(const binary *compiled, instruction_visitor *visit, void *context);

#endif
