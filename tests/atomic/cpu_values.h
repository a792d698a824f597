/* What a file of subjects gives to cpu_values.c. */
#ifndef CPU_VALUES_H
#define CPU_VALUES_H

#include "../../src/tools/selftest/harness/cpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Ends with a null name. */
extern const struct subject subjects[];

#ifdef __cplusplus
}
#endif

#endif
