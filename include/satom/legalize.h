/* Rewrites the atomic instructions of an LLVM module for NVPTX as inline PTX that keeps their
 * orders and scopes. Link with -lsatom-legalize, and then with LLVM.
 *
 *     satom_legalize_options options = {.size = sizeof options, .target = {.sm = 61}};
 *     LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), my_handler, NULL);
 *     if (satom_legalize(module, &options, NULL) != SATOM_LOWER_OK)
 *         return;
 *
 * The library brings no LLVM of its own. It uses the program's, whose major version must be the one
 * that it was built for. The shared library is also a pass plugin for opt and clang.
 *
 * Set each struct's `size` to its sizeof, and zero the members that you do not use. */
#ifndef SATOM_LEGALIZE_H
#define SATOM_LEGALIZE_H

#include <satom/lower.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SATOM_LEGALIZE_API __attribute__((visibility("default")))

struct LLVMOpaqueModule; /* what an LLVMModuleRef points to */

typedef struct satom_legalize_options {
    size_t size;
    /* What code will be generated for. An `sm` of 0 takes the newest "target-cpu" of the module's
     * functions, and then a `ptx` of 0 takes the newest in their "target-features". Where that
     * leaves no version, it keeps to the sm's oldest, unless only a later one serves. */
    satom_target target;
    /* The scope of an instruction without a syncscope: SATOM_SYSTEM, for which 0 will do, or
     * SATOM_DEVICE, which promises that none of them synchronizes with the host or another GPU. */
    int default_scope;
} satom_legalize_options;

typedef struct satom_legalize_report {
    size_t size;
    size_t rewritten; /* instructions */
    /* The sm that they were rewritten for, and the lowest PTX version that takes the result. Both
     * are 0 if there were none. */
    satom_target target;
} satom_legalize_report;

/* Rewrites every atomic load, store, atomicrmw, cmpxchg and fence. The module must pass LLVM's
 * verifier, and have an nvptx64 triple or none. It stays the caller's, and no other thread may use
 * its context during the call. `options` and `report` may be null.
 *
 * Gives SATOM_LOWER_REFUSED if an instruction cannot be lowered, and SATOM_LOWER_INVALID for a bad
 * argument. The module and the report are then as they were. Every cause goes to the context's
 * diagnostic handler as an error. Set a handler: without one, LLVM prints the first and exits. */
SATOM_LEGALIZE_API satom_lower_status satom_legalize(struct LLVMOpaqueModule *module,
                                                     const satom_legalize_options *options,
                                                     satom_legalize_report *report);

#ifdef __cplusplus
}
#endif

#endif
