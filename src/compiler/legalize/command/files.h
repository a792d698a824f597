/* The command's input and output. Each prints why it failed. The path "-" is standard input or
 * output. */
#ifndef SATOM_LEGALIZE_FILES_H
#define SATOM_LEGALIZE_FILES_H

#include <llvm-c/Core.h>
#include <stdbool.h>

LLVMModuleRef read_module(LLVMContextRef context, const char *path);
bool write_module(LLVMModuleRef module, const char *path);

#endif
