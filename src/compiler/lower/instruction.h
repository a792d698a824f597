/* Single memory instructions, spelt as rules.h has them. */
#ifndef SATOM_LOWER_INSTRUCTION_H
#define SATOM_LOWER_INSTRUCTION_H

#include "emitter.h"
#include "sequence.h"

/* The registers of an access, laid out as satom_lower_options describes. */
typedef struct operands {
    const char *address;
    const char *value[2];
    const char *expected[2];
    const char *result[2];
} operands;

/* The size and number of the registers that carry a value. */
static inline int register_bits(int type) {
    return SATOM_BYTES(type) <= 2 ? 16 : SATOM_BYTES(type) == 4 ? 32 : 64;
}

static inline int register_count(int type) {
    return SATOM_BYTES(type) == 16 ? 2 : 1;
}

/* The size of the ordinary accesses that move those registers. */
static inline int memory_bits(int type) {
    return SATOM_BYTES(type) == 1 ? 8 : register_bits(type);
}

/* Writes nothing if there is no fence. */
void emit_fence(emitter *ptx, fence_spec fence);

/* The access's own instruction with its repair, or an ordinary ld or st if its method is private. A
 * sub is written as an add, so the caller negates the value. */
void emit_instruction(emitter *ptx, const access_spec *access, const operands *names);

#endif
