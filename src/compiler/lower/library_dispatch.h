/* The LLVM IR that leads from a run-time order and scope to a sequence, on every target. Each LLVM
 * form of the library puts its own entry points in front of it, and defines @satom.refuse(ASKED).
 */
#ifndef SATOM_LOWER_LIBRARY_DISPATCH_H
#define SATOM_LOWER_LIBRARY_DISPATCH_H

#include "library.h"

#define INLINED "alwaysinline nounwind"
/* What was asked, which goes along so that a refusal can print it. */
#define ASKED "ptr %name, i32 %order, i32 %failure, i32 %scope"
#define READ_ARCH                                                                                  \
    "  %arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(1) @satom.arch to "       \
    "ptr))\n"

/* The triple, and the functions that all cores and entry points share. */
void put_dispatch_helpers(text *out);

/* A core holds the sequences of an operation and type, and may serve several functions. A module
 * needs the core of each function that it has, and that of the fence. */
function core_of(function f);
void put_core(text *out, function core, int ptx);

void put_constant_string(text *out, const char *name, const char *string, int with_newline);

/* As clang passes the header's type, for up to 8 bytes. */
const char *value_type(int type);

/* The rest write statements. */

/* Sets %<name>0, and %<name>1 for 16 bytes, from %<name> or from memory at %<name>_at. */
void put_registers(text *out, function f, const char *name, int in_memory);

/* Both read the values in ASKED. An access also reads %cell, %value and the registers of
 * `expected`. It leaves any result in %bits and, for up to 8 bytes, as its own type in %old. */
void put_fence_call(text *out);
void put_access(text *out, function f);

#endif
