#include "call.h"

#include <algorithm>

namespace {

/* Writes `count` copies of some bytes, doubling what it has written. */
satom_status repeat(satom_stream *stream, void *to, const void *from, uint64_t bytes,
                    uint64_t count) {
    const uint64_t total = bytes * count;
    TRY(satom_copy(stream, to, from, std::min(bytes, total)));
    for (uint64_t done = bytes; done < total; done *= 2)
        TRY(satom_copy(stream, static_cast<char *>(to) + done, to, std::min(done, total - done)));
    return SATOM_OK;
}

} // namespace

Call::Call(int device, const char *home, const std::vector<const Operand *> &operands)
    : library(operands.empty() ? nb::none() : operands[0]->library), stream{device} {
    static const Member has_device("has_device");
    bool has_guests = false;
    for (const Operand *operand : operands) {
        if (!has_device.is_set(operand->library))
            continue;
        if (operand->device != device) {
            PyErr_Format(PyExc_ValueError, "`%U` is on %s, but %s is on %s", operand->name.ptr(),
                         DeviceName(operand->device).text, home, DeviceName(device).text);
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

Call::Call(int device, nb::object of_results) : library(std::move(of_results)), stream{device} {
    join_library();
}

Memory Call::empty(nb::handle shape, nb::handle dtype) const {
    static const Member empty("empty");
    const auto made = nb::cast<nb::tuple>(empty(library, shape, dtype, nb::int_(stream.device)));
    return {made[0], at(nb::cast<uintptr_t>(made[1]))};
}

void *Call::copy(const Operand &operand, uint64_t count) {
    return copy(operand.data, operand.bytes(), count);
}

void *Call::copy(const void *from, uint64_t bytes, uint64_t count) {
    held.push_back(empty(nb::make_tuple(bytes * count), dtype_of(SATOM_U8)));
    run(stream, repeat, held.back().data, from, bytes, count);
    return held.back().data;
}

void *Call::data(const Operand &operand) {
    return operand.device == stream.device ? operand.data : copy(operand);
}

satom_column Call::column(const Operand &operand) {
    satom_column column = operand.column;
    if (operand.device != stream.device && operand.dtype.is_none()) {
        const auto *offsets = static_cast<const uint64_t *>(column.offsets);
        column.data = copy(column.data, offsets[column.length], 1);
        column.offsets = copy(offsets, (column.length + 1) * sizeof *offsets, 1);
    } else if (operand.device != stream.device) {
        column.data = copy(operand);
    }
    if (!operand.validity.is_none())
        column.validity = static_cast<uint8_t *>(data(nb::cast<const Operand &>(operand.validity)));
    return column;
}

satom_column Call::spread(const Operand &operand, uint64_t count) {
    if (operand.size == count)
        return column(operand);
    satom_column repeated = operand.column;
    repeated.data = copy(operand, count);
    repeated.length = count;
    return repeated;
}

void Call::finish() const {
    if (must_wait)
        run(stream, satom_stream_wait);
}

nb::object Call::result(const Memory &memory) const {
    static const Member result("result"), empty_is_result("empty_is_result");
    return empty_is_result.is_set(library) ? memory.object : result(library, memory.object);
}

void Call::join_library() {
    static const Member shares_stream("shares_stream");
    stream = current_stream(library, stream.device);
    must_wait = stream.device != CPU && !shares_stream.is_set(library);
}
