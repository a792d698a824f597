/* An argument's numbers or strings, where they lie. */
#ifndef SATOM_PYTHON_OPERANDS_H
#define SATOM_PYTHON_OPERANDS_H

#include "streams.h"

#include <satom/column.h>

#include <optional>

struct Operand {
    nb::str name;
    nb::object library, array, dtype; /* strings have None for a dtype */
    nb::tuple shape;
    satom_type type; /* bool counts as its byte */
    int device;
    void *data;
    uint64_t size;
    bool is_dense;                    /* aligned, and side by side in C's order */
    satom_column column;              /* of a dense operand, less its nulls */
    nb::object validity = nb::none(); /* or an Operand of Arrow's bits, on any device */
    bool is_text = false;             /* Arrow says that its strings are UTF-8 */

    uint64_t bytes() const { return size * SATOM_BYTES(type); }
};

/* `owner` keeps the column's memory. */
Operand operand_of_strings(const nb::str &name, const nb::object &library, const nb::object &owner,
                           int device, const satom_column &column);

/* From DLPack's or Arrow's numbers, unless satom cannot reach that device. */
std::optional<int> device_of(int device_type, int id);

/* Python's DType for a satom_type, or for SATOM_BOOL. */
nb::object dtype_of(int code);

satom_status copy_and_wait(satom_stream *stream, void *to, const void *from, uint64_t bytes);

/* Copies the elements to host memory, after the work on their library's stream. */
void download(const Operand &dense, void *to);

#endif
