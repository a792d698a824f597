/* <stdbool.h> for kernels. Both compilers know bool, true and false without it. */
