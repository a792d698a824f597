/* Reads a target from the strings in which LLVM keeps it. */
#ifndef SATOM_LEGALIZE_TARGET_H
#define SATOM_LEGALIZE_TARGET_H

#include <satom/lower.h>

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The newest version in a list like "+ptx84,+sm_90", which is the one that LLVM takes, or 0. */
int ptx_of_features(const char *features);

/* Sets the sm, and the PTX version if that is 0. An NVPTX module is compiled for one target, which
 * must serve the newest of its functions. */
satom_lower_status read_target_attributes(LLVMModuleRef module, satom_target *target,
                                          satom_lower_error *error);

/* The value of a function's string attribute, or "". */
const char *string_attribute(LLVMValueRef function, const char *key);

#ifdef __cplusplus
}
#endif

#endif
