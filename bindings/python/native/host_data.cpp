/* What Python's lists and strings need in order to become arrays. */
#include "module.h"
#include "operands.h"

#include <satom/types.h>

#include <nanobind/ndarray.h>

#include <algorithm>
#include <string>

namespace {

/* A GPU's memory, for a call that has no array library to ask for some. */
class Buffer {
  public:
    Buffer(int on, uint64_t length) : ordinal(on), bytes(length) {
        check(without_gil([&] {
            TRY(open_device(ordinal, &device));
            return satom_buffer_alloc(device, bytes, &memory);
        }));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        without_gil([&] { return satom_buffer_free(device, memory); });
    }

    uintptr_t address() const { return reinterpret_cast<uintptr_t>(memory); }

    /* After the work on the default stream. */
    void download(uintptr_t to) const {
        run(Stream{ordinal}, copy_and_wait, at(to), memory, bytes);
    }

  private:
    int ordinal;
    uint64_t bytes;
    satom_device *device = nullptr;
    void *memory = nullptr;
};

constexpr size_t STRINGS_PER_POLL = 1024;

/* Arrow's offsets and bytes for a list of str and bytes, which no signal handler can reach. */
nb::tuple pack_strings(const char *name, const nb::list &items) {
    std::vector<uint64_t> offsets{0};
    std::string bytes;
    offsets.reserve(items.size() + 1);
    for (const nb::handle item : items) {
        if (offsets.size() % STRINGS_PER_POLL == 0)
            answer_signals();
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

constexpr int MAX_AXES = 64; /* NumPy's */

void gather_unusual(nb::handle row, int axis, nb::list &found) {
    if (axis == MAX_AXES)
        fail(PyExc_RecursionError, "the lists are nested too deeply");
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(row.ptr()); ++i) {
        PyObject *item = PySequence_Fast_GET_ITEM(row.ptr(), i);
        if (PyList_Check(item) || PyTuple_Check(item))
            gather_unusual(nb::borrow(item), axis + 1, found);
        else if (!PyLong_Check(item) && !PyFloat_CheckExact(item) && !PyUnicode_Check(item))
            found.append(nb::handle(item));
    }
    answer_signals();
}

/* All but the numbers and strings in nested lists and tuples. In Python this search would double
 * the time that a list takes to convert. */
nb::list unusual_items(const nb::list &items) {
    nb::list found;
    gather_unusual(items, 0, found);
    return found;
}

void round_to_bfloat16(uintptr_t to, uintptr_t from, uint64_t count) {
    const double *wide = static_cast<const double *>(at(from));
    std::transform(wide, wide + count, static_cast<satom_bf16 *>(at(to)), satom_to_bf16);
}

} // namespace

void bind_host_data(nb::module_ &module) {
    nb::class_<Buffer>(module, "Buffer")
        .def(nb::init<int, uint64_t>())
        .def_prop_ro("address", &Buffer::address)
        .def("download", &Buffer::download);
    module.def("pack_strings", pack_strings);
    module.def("unusual_items", unusual_items);
    module.def("round_to_bfloat16", round_to_bfloat16);
    module.def("address_of", [](const nb::ndarray<nb::ro> &array) {
        return reinterpret_cast<uintptr_t>(array.data());
    });
}
