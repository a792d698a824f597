/* Brings one call's operands onto one stream, and makes its results. */
#ifndef SATOM_PYTHON_CALL_H
#define SATOM_PYTHON_CALL_H

#include "operands.h"

/* What Library.empty gives. */
struct Memory {
    nb::object object;
    void *data;
};

/* The first operand that has a device gives the stream, and the kind of the results.
 *
 * The call holds its temporary memory. Like the caller's arrays, that may be freed while the work
 * is still queued, as the libraries reuse memory only in the order of its stream. */
class Call {
  public:
    /* `home` says what is on `device`, for the error if an operand is not. */
    Call(int device, const char *home, const std::vector<const Operand *> &operands);

    /* For a call that has results, but no operands. */
    Call(int device, nb::object of_results);

    Memory empty(nb::handle shape, nb::handle dtype) const;

    /* A new copy on the call's device, repeated `count` times. */
    void *copy(const Operand &operand, uint64_t count = 1);

    /* The operand's elements on the call's device, copied there if need be. */
    void *data(const Operand &operand);

    /* The same with its nulls. Strings must be on the call's device already, or be packed on the
     * host with 64-bit offsets. */
    satom_column column(const Operand &operand);

    /* `count` values, from an operand that has that many or is one number that is not null. */
    satom_column spread(const Operand &operand, uint64_t count);

    /* Comes after the work is queued. It waits if some operand's library would not. */
    void finish() const;

    nb::object result(const Memory &memory) const;

    nb::object library;
    Stream stream;
    bool has_arrays = false;

  private:
    void *copy(const void *from, uint64_t bytes, uint64_t count);
    void join_library();

    bool must_wait = false;
    std::vector<Memory> held;
};

#endif
