/* What a kernel needs, read from the LLVM bitcode in an OpenCL program's binary. PoCL before 7 ends
 * the process on recursion, several runtimes miscount shared arrays, and none reports local variables. Some
 * builds hide their LLVM, so it cannot be asked. */
#ifndef SATOM_JIT_OPENCL_BITCODE_H
#define SATOM_JIT_OPENCL_BITCODE_H

#include "jit/definition.h"

typedef struct kernel_needs {
    uint64_t shared_bytes;
    uint64_t local_bytes; /* of one thread */
    char recursive[128];  /* a function anywhere in the program that reaches itself, or empty */
} kernel_needs;

/* Gives zeros for a binary whose bitcode it cannot read. */
kernel_needs satom_read_needs(const binary *compiled, const char *kernel);

#endif
