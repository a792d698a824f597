/* Reads arrays through DLPack, and makes and fills memory for what is not yet an array. */
#ifndef SATOM_PYTHON_ARRAYS_H
#define SATOM_PYTHON_ARRAYS_H

#include "streams.h"

#include <satom/types.h>

#include <nanobind/ndarray.h>

#include <algorithm>

using AnyArray = nb::ndarray<nb::ro>;

inline int type_of(nb::dlpack::dtype dtype) {
    using code = nb::dlpack::dtype_code;
    const code given = static_cast<code>(dtype.code);
    const int kind = given == code::Int      ? SATOM_KIND_SIGNED
                     : given == code::UInt   ? SATOM_KIND_UNSIGNED
                     : given == code::Float  ? SATOM_KIND_FLOAT
                     : given == code::Bfloat ? SATOM_KIND_BFLOAT
                     : given == code::Bool   ? SATOM_KIND_OPAQUE
                                             : 0;
    return SATOM_TYPE(kind, dtype.bits / 8, dtype.lanes);
}

/* Whether the elements lie side by side in C's order, and are aligned. */
inline bool is_dense(const AnyArray &array) {
    if (array.size() == 0)
        return true;
    int64_t step = 1;
    for (size_t axis = array.ndim(); axis-- > 0;) {
        if (array.shape(axis) != 1 && array.stride(axis) != step)
            return false;
        step *= static_cast<int64_t>(array.shape(axis));
    }
    return reinterpret_cast<Address>(array.data()) % array.itemsize() == 0;
}

inline bool is_broadcast(const AnyArray &array) {
    for (size_t axis = 0; axis < array.ndim(); ++axis)
        if (array.shape(axis) > 1 && array.stride(axis) == 0)
            return array.size() != 0;
    return false;
}

/* Gives a Description, as Python calls it, of an array or a DLPack capsule, or None. */
inline nb::object describe(nb::handle exported) {
    AnyArray array;
    if (!nb::try_cast(exported, array, false))
        return nb::none();
    const int place = array.device_type();
    const bool on_gpu =
        place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
    if (!on_gpu && place != nb::device::cpu::value && place != nb::device::cuda_host::value)
        return nb::none();
    const nb::object shape = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(array.ndim())));
    if (!shape.is_valid())
        throw nb::python_error();
    for (size_t axis = 0; axis < array.ndim(); ++axis)
        PyTuple_SET_ITEM(shape.ptr(), axis, nb::int_(array.shape(axis)).release().ptr());
    return nb::make_tuple(type_of(array.dtype()), on_gpu ? array.device_id() : CPU,
                          reinterpret_cast<Address>(array.data()), shape, array.size(),
                          is_dense(array), is_broadcast(array));
}

/* Writes `count` copies of some bytes, doubling what it has written. */
inline satom_status repeat(satom_stream *stream, char *to, const void *from, uint64_t bytes,
                           uint64_t count) {
    const uint64_t total = bytes * count;
    TRY(satom_copy(stream, to, from, std::min(bytes, total)));
    for (uint64_t done = bytes; done < total; done *= 2)
        TRY(satom_copy(stream, to + done, to, std::min(done, total - done)));
    return SATOM_OK;
}

/* A GPU's memory, for a call that has no array library to ask for some. */
class Buffer {
  public:
    Buffer(int ordinal, uint64_t bytes) {
        check(without_gil([&] {
            TRY(open_device(ordinal, &device));
            return satom_buffer_alloc(device, bytes, &memory);
        }));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        without_gil([&] { return satom_buffer_free(device, memory); });
    }

    Address address() const { return reinterpret_cast<Address>(memory); }

  private:
    satom_device *device = nullptr;
    void *memory = nullptr;
};

/* Arrow's offsets and bytes for a list of str and bytes. */
inline nb::tuple pack_strings(const char *name, const nb::list &items) {
    std::vector<uint64_t> offsets{0};
    std::string bytes;
    offsets.reserve(items.size() + 1);
    for (const nb::handle item : items) {
        PyObject *object = item.ptr();
        if (PyBytes_Check(object)) {
            bytes.append(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
        } else if (PyByteArray_Check(object)) {
            bytes.append(PyByteArray_AS_STRING(object), PyByteArray_GET_SIZE(object));
        } else if (!PyUnicode_Check(object)) {
            nb::raise_type_error("`%s` holds strings, but item %zu is of type %s", name,
                                 offsets.size() - 1, Py_TYPE(object)->tp_name);
        } else {
            Py_ssize_t length;
            const char *text = PyUnicode_AsUTF8AndSize(object, &length);
            if (!text) {
                nb::python_error cause;
                nb::raise_from(cause, PyExc_ValueError, "item %zu of `%s` has no UTF-8 form",
                               offsets.size() - 1, name);
            }
            bytes.append(text, length);
        }
        offsets.push_back(bytes.size());
    }
    return nb::make_tuple(nb::bytes(offsets.data(), offsets.size() * sizeof offsets[0]),
                          nb::bytes(bytes.data(), bytes.size()));
}

inline void bind_arrays(nb::module_ &module) {
    nb::dict types;
#define ADD_TYPE(constant, word, ...) types[word] = static_cast<int>(constant);
    SATOM_TYPES(ADD_TYPE)
    types["bool"] = static_cast<int>(SATOM_BOOL);
    module.attr("TYPES") = types;

    module.def("describe", describe);
    module.def("pack_strings", pack_strings);
    module.def("repeat",
               [](const Stream &stream, Address to, Address from, uint64_t bytes, uint64_t count) {
                   run(stream, repeat, at<char>(to), at(from), bytes, count);
               });
    module.def("round_to_bfloat16", [](Address to, Address from, uint64_t count) {
        std::transform(at<double>(from), at<double>(from) + count, at<satom_bf16>(to),
                       satom_to_bf16);
    });

    nb::class_<Buffer>(module, "Buffer")
        .def(nb::init<int, uint64_t>())
        .def_prop_ro("address", &Buffer::address);
}

#endif
