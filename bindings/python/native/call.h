/* Brings one call's operands onto one stream, and makes its results. */
#ifndef SATOM_PYTHON_CALL_H
#define SATOM_PYTHON_CALL_H

#include "operands.h"

#include <algorithm>

/* Writes `count` copies of some bytes, doubling what it has written. */
inline satom_status repeat(satom_stream *stream, void *to, const void *from, uint64_t bytes,
                           uint64_t count) {
    const uint64_t total = bytes * count;
    TRY(satom_copy(stream, to, from, std::min(bytes, total)));
    for (uint64_t done = bytes; done < total; done *= 2)
        TRY(satom_copy(stream, static_cast<char *>(to) + done, to, std::min(done, total - done)));
    return SATOM_OK;
}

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
    Call(int device, const char *home, const std::vector<const Operand *> &operands)
        : library(operands.empty() ? nb::none() : operands[0]->library), stream{device} {
        static const Member has_device("has_device");
        bool has_guests = false;
        for (const Operand *operand : operands) {
            if (!has_device.is_set(operand->library))
                continue;
            if (operand->device != device) {
                PyErr_Format(PyExc_ValueError, "`%U` is on %s, but %s is on %s",
                             operand->name.ptr(), DeviceName(operand->device).text, home,
                             DeviceName(device).text);
                throw nb::python_error();
            }
            if (!has_arrays) {
                library = operand->library;
                has_arrays = true;
            } else if (device != CPU && !operand->library.is(library)) {
                /* It has its own stream, so it is waited for, and then waits for the call. */
                run(current_stream(operand->library, device), satom_stream_wait);
                has_guests = true;
            }
        }
        if (has_arrays)
            join_library();
        must_wait |= has_guests;
    }

    /* For a call that has results, but no operands. */
    Call(int device, nb::object of_results) : library(std::move(of_results)), stream{device} {
        join_library();
    }

    Memory empty(nb::handle shape, nb::handle dtype) const {
        static const Member empty("empty");
        const auto made =
            nb::cast<nb::tuple>(empty(library, shape, dtype, nb::int_(stream.device)));
        return {made[0], at(nb::cast<uintptr_t>(made[1]))};
    }

    /* A new copy on the call's device, repeated `count` times. */
    void *copy(const Operand &operand, uint64_t count = 1) {
        held.push_back(empty(nb::make_tuple(operand.bytes() * count), dtype_of(SATOM_U8)));
        run(stream, repeat, held.back().data, operand.data, operand.bytes(), count);
        return held.back().data;
    }

    void *data(const Operand &operand) {
        return operand.device == stream.device ? operand.data : copy(operand);
    }

    /* `count` values, from an operand that has that many or is a single number. */
    void *spread(const Operand &operand, uint64_t count) {
        return operand.size == count ? data(operand) : copy(operand, count);
    }

    /* Follows the call's work. */
    void finish() const {
        if (must_wait)
            run(stream, satom_stream_wait);
    }

    nb::object result(const Memory &memory) const {
        static const Member result("result"), empty_is_result("empty_is_result");
        return empty_is_result.is_set(library) ? memory.object : result(library, memory.object);
    }

    nb::object library;
    Stream stream;
    bool has_arrays = false;

  private:
    void join_library() {
        static const Member shares_stream("shares_stream");
        stream = current_stream(library, stream.device);
        must_wait = stream.device != CPU && !shares_stream.is_set(library);
    }

    bool must_wait = false;
    std::vector<Memory> held;
};

#endif
