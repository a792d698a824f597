/* An argument's array, as DLPack describes it. */
#ifndef SATOM_PYTHON_OPERANDS_H
#define SATOM_PYTHON_OPERANDS_H

#include "streams.h"

struct Operand {
    nb::str name;
    nb::object library, array, dtype;
    nb::tuple shape;
    satom_type type; /* bool counts as its byte */
    int device;
    void *data;
    uint64_t size;
    bool is_dense;     /* aligned, and side by side in C's order */
    bool is_broadcast; /* a stride of 0 repeats its elements */

    uint64_t bytes() const { return size * SATOM_BYTES(type); }
};

/* Python's DType for a satom_type, or for SATOM_BOOL. */
nb::object dtype_of(int code);

satom_status copy_and_wait(satom_stream *stream, void *to, const void *from, uint64_t bytes);

/* Copies the elements to host memory, after the work on their library's stream. */
void download(const Operand &dense, void *to);

#endif
