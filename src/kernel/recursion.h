/* OpenCL C has no recursion, but clang accepts it, and PoCL then overflows its own stack. */
#ifndef SATOM_KERNEL_RECURSION_H
#define SATOM_KERNEL_RECURSION_H

#include "definition.h"

/* Reads the source as it is written, so it misses what macros, conditionals and headers hold. */
satom_status satom_refuse_recursion(const recipe *wanted);

#endif
