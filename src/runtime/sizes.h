/* Arithmetic on counts and sizes, for both devices. */
#ifndef SATOM_RUNTIME_SIZES_H
#define SATOM_RUNTIME_SIZES_H

#include <stdint.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))
#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))

/* The longest array that a call takes. */
#define MAX_ELEMENTS (UINT64_C(1) << 44)

enum { CACHE_LINE = 128 };

#endif
