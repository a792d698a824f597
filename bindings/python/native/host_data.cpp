/* What data needs that has no array library to move or convert it. */
#include "module.h"
#include "operands.h"

#include <satom/types.h>

#include <nanobind/ndarray.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace {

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

    uintptr_t address() const { return reinterpret_cast<uintptr_t>(memory); }

  private:
    satom_device *device = nullptr;
    void *memory = nullptr;
};

/* After the work on the default stream. */
void download_bytes(int device, uintptr_t to, uintptr_t from, uint64_t bytes) {
    run(Stream{device}, copy_and_wait, at(to), at(from), bytes);
}

void wait_for_stream(int device, uintptr_t handle) {
    run(stream_of(device, handle), satom_stream_wait);
}

std::string_view bytes_of(const char *name, nb::handle item, size_t position) {
    if (nb::isinstance<nb::bytes>(item))
        return {nb::borrow<nb::bytes>(item).c_str(), nb::borrow<nb::bytes>(item).size()};
    if (PyByteArray_Check(item.ptr()))
        return {PyByteArray_AsString(item.ptr()),
                static_cast<size_t>(PyByteArray_Size(item.ptr()))};
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(item.ptr(), &length);
    if (!text) {
        nb::python_error cause;
        nb::raise_from(cause, PyExc_ValueError, "item %zu of `%s` has no UTF-8 form", position,
                       name);
    }
    return {text, static_cast<size_t>(length)};
}

constexpr size_t STRINGS_PER_POLL = 1024;

/* Arrow's offsets and bytes for a list of str and bytes, which no signal handler can reach. */
nb::tuple pack_strings(const char *name, const nb::list &items) {
    std::vector<uint64_t> offsets{0};
    std::string bytes;
    offsets.reserve(items.size() + 1);
    for (const nb::handle item : items) {
        if (offsets.size() % STRINGS_PER_POLL == 0)
            answer_signals();
        bytes.append(bytes_of(name, item, offsets.size() - 1));
        offsets.push_back(bytes.size());
    }
    return nb::make_tuple(nb::bytes(offsets.data(), offsets.size() * sizeof offsets[0]),
                          nb::bytes(bytes.data(), bytes.size()));
}

/* The classes of a list's items, each once. `set(map(type, items))` is several times slower. */
nb::set classes_in(const nb::list &items) {
    nb::set classes;
    nb::handle last;
    for (const nb::handle item : items)
        if (!item.type().is(last))
            classes.add(last = item.type());
    return classes;
}

void round_to_bfloat16(uintptr_t to, uintptr_t from, uint64_t count) {
    const double *wide = static_cast<const double *>(at(from));
    std::transform(wide, wide + count, static_cast<satom_bf16 *>(at(to)), satom_to_bf16);
}

} // namespace

void bind_host_data(nb::module_ &module) {
    nb::class_<Buffer>(module, "Buffer")
        .def(nb::init<int, uint64_t>())
        .def_prop_ro("address", &Buffer::address);
    module.def("download", download_bytes);
    module.def("wait_for_stream", wait_for_stream);
    module.def("pack_strings", pack_strings);
    module.def("classes_in", classes_in);
    module.def("round_to_bfloat16", round_to_bfloat16);
    module.def("address_of", [](const nb::ndarray<nb::ro> &array) {
        return reinterpret_cast<uintptr_t>(array.data());
    });
}
