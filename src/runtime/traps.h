/* Drivers and compilers expect C's default floating-point environment, and hand theirs on to the
 * threads that they start. A Lisp or Fortran caller may have traps enabled. */
#ifndef SATOM_RUNTIME_TRAPS_H
#define SATOM_RUNTIME_TRAPS_H

#include <fenv.h>

/* Gives the caller's environment, for restore_traps. */
static inline fenv_t mask_traps(void) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void restore_traps(const fenv_t *callers) {
    fesetenv(callers);
}

#endif
