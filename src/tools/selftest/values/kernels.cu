/* The sample on a GPU: a kernel for each case that the target has. */
#include "calls.h"

COMMON_CASES

#if __CUDA_ARCH__ >= 700 && SATOM_PTX_VERSION >= 84
WIDE_ACCESS_CASES
#endif

#if __CUDA_ARCH__ >= 900 && SATOM_PTX_VERSION >= 84
WIDE_UPDATE_CASES
#endif
