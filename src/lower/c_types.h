/* The C type that carries each scalar. Halves, and pairs of them, travel as their bits. */
#ifndef SATOM_LOWER_C_TYPES_H
#define SATOM_LOWER_C_TYPES_H

#include <satom/names.h>

/* For a type of up to 4 bytes, or f64. OpenCL C and CUDA spell 64-bit integers differently. */
static inline const char *short_c_type(int type) {
    const int is_signed = SATOM_KIND(type) == SATOM_KIND_SIGNED;
    if (type == SATOM_F32 || type == SATOM_F64)
        return type == SATOM_F32 ? "float" : "double";
    if (SATOM_BYTES(type) == 1)
        return is_signed ? "signed char" : "unsigned char";
    if (SATOM_BYTES(type) == 2)
        return is_signed ? "short" : "unsigned short";
    return is_signed ? "int" : "unsigned";
}

#endif
