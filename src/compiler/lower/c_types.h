/* The CUDA type that carries each value. Halves, and pairs of them, travel as their bits. */
#ifndef SATOM_LOWER_C_TYPES_H
#define SATOM_LOWER_C_TYPES_H

#include "sequence.h"

static inline const char *cuda_type(satom_type type) {
    switch (type) {
    case SATOM_I8:
        return "signed char";
    case SATOM_U8:
        return "unsigned char";
    case SATOM_I16:
        return "short";
    case SATOM_U16:
    case SATOM_F16:
    case SATOM_BF16:
        return "unsigned short";
    case SATOM_I32:
        return "int";
    case SATOM_U32:
    case SATOM_F16X2:
    case SATOM_BF16X2:
        return "unsigned";
    case SATOM_I64:
        return "long long";
    case SATOM_U64:
        return "unsigned long long";
    case SATOM_U128:
        return "ulonglong2";
    case SATOM_F32:
        return "float";
    case SATOM_F64:
        return "double";
    case SATOM_F32X2:
        return "float2";
    case SATOM_F32X4:
        return "float4";
    case SATOM_F64X2:
        return "double2";
    }
    return NULL;
}

#endif
