/* The bulk calls compute in IEEE's default mode: to nearest, with subnormals, and without traps. A
 * caller may be in another, and <fenv.h> is slow and knows nothing of flushing. */
#ifndef SATOM_RUNTIME_CPU_FLOAT_MODE_H
#define SATOM_RUNTIME_CPU_FLOAT_MODE_H

#include "runtime/device.h"

/* The bits in which the thread's control register differs from the default. */
typedef uint64_t float_mode;

/* Holds until the enclosing block is left. The compiler may move arithmetic across its end, so
 * results must be in memory by then. */
#define USE_DEFAULT_FLOAT_MODE()                                                                   \
    __attribute__((cleanup(satom_restore_float_mode), unused)) const float_mode callers_mode =     \
        satom_set_float_mode_aside()

float_mode satom_set_float_mode_aside(void);
void satom_restore_float_mode(const float_mode *callers);

/* Runs the stream's interrupt check in the caller's mode, and undoes any change that it makes. */
int satom_check_in_callers_mode(const satom_stream *stream);

#endif
