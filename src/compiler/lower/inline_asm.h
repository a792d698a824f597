/* Sequences as inline assembly. Operands are numbered as results, address, expected, value. */
#ifndef SATOM_LOWER_INLINE_ASM_H
#define SATOM_LOWER_INLINE_ASM_H

#include "methods.h"

/* `placeholders` holds the names of operands 0 to 6. */
operands numbered_operands(const access_spec *access, const char *const placeholders[]);

/* The constraint for a register of the type's size. It is the same in CUDA and in LLVM. */
const char *integer_constraint(int type);

/* The LLVM integer type of a value's registers, and of what the call gives. */
const char *llvm_register_type(int type);
const char *llvm_result_type(const access_spec *access);

/* An LLVM call, from the word `call` on. It reads the i64 `address`, and %expected0, %value0 and,
 * for 16 bytes, %expected1 and %value1. */
void put_llvm_asm_call(text *out, const sequence_spec *sequence, const char *address);

#endif
