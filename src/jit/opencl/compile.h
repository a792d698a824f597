/* One compilation by the OpenCL runtime. */
#ifndef SATOM_JIT_OPENCL_COMPILE_H
#define SATOM_JIT_OPENCL_COMPILE_H

#include "bitcode.h"
#include "jit/definition.h"

typedef struct compilation {
    const compile_request *request;
    char *source, *options;
    bool has_probes;                 /* `source` ends with some: see signature.c */
    void *object, *program, *kernel; /* the program is the object, linked */
    kernel_needs needs;
} compilation;

/* Compiles and links `source`, in place of any earlier program. `log` is set unless the message
 * says what went wrong. */
satom_status satom_opencl_build_program(compilation *state, char **log);

/* Whether a kernel's `code` is the object's binary, and must be linked when it is loaded. */
bool satom_opencl_stays_unlinked(const kernel_needs *needs);

/* `program` may be set after a failure too. */
satom_status satom_opencl_link(void *object, void **program);

/* Fills in the parameters of `state->kernel`. It may add to the source, and build the program
 * again. */
satom_status satom_opencl_read_signature(compilation *state, binary *compiled);

#endif
