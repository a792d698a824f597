/* <stddef.h> for kernels. Both compilers know size_t, ptrdiff_t and NULL without it. */
