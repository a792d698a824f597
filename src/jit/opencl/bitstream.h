/* The container of LLVM's bitcode: https://llvm.org/docs/BitCodeFormat.html */
#ifndef SATOM_JIT_OPENCL_BITSTREAM_H
#define SATOM_JIT_OPENCL_BITSTREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct record {
    uint64_t block, code;
    const uint64_t *operands;
    size_t count;
    const char *blob; /* or null */
    size_t blob_bytes;
} record;

static inline uint64_t operand(const record *found, size_t index) {
    return index < found->count ? found->operands[index] : 0;
}

/* Gives false to stop the reading. */
typedef bool record_visitor(void *context, const record *found);

/* Finds the first stream among the bytes, and visits in order the records of those blocks whose
 * bit is set in `blocks`, until the visitor stops or the stream ends or is malformed. */
void satom_read_bitstream(const char *bytes, size_t count, uint32_t blocks, record_visitor *visit,
                          void *context);

#endif
