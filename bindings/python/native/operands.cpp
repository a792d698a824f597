#include "operands.h"
#include "module.h"

#include <nanobind/ndarray.h>

namespace {

/* Python's DType for each satom_type that it takes. It fills this in. */
nb::handle dtypes() {
    static const nb::handle table = nb::dict().release();
    return table;
}

int code_of(nb::dlpack::dtype dtype) {
    using code = nb::dlpack::dtype_code;
    const code given = static_cast<code>(dtype.code);
    const int kind = given == code::Int      ? SATOM_KIND_SIGNED
                     : given == code::UInt   ? SATOM_KIND_UNSIGNED
                     : given == code::Float  ? SATOM_KIND_FLOAT
                     : given == code::Bfloat ? SATOM_KIND_BFLOAT
                     : given == code::Bool   ? SATOM_KIND_OPAQUE
                                             : 0;
    return dtype.lanes == 1 ? SATOM_TYPE(kind, dtype.bits / 8, 1) : 0;
}

/* An Operand, or None if satom does not take the type or the device. `exported` is the array's
 * capsule, or has __dlpack__. Unless it is 0, `code` stands for the type that DLPack gives. */
nb::object describe(const nb::str &name, const nb::object &library, const nb::object &array,
                    nb::handle exported, int code) {
    nb::ndarray<nb::ro> view;
    if (!nb::try_cast(exported, view, false))
        return nb::none();
    const int place = view.device_type();
    const bool on_gpu =
        place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
    const bool on_cpu = place == nb::device::cpu::value || place == nb::device::cuda_host::value;
    code = code ? code : code_of(view.dtype());
    const nb::handle dtype = PyDict_GetItem(dtypes().ptr(), nb::int_(code).ptr());
    if (!dtype || !(on_gpu || on_cpu))
        return nb::none();

    auto shape = owned<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(view.ndim())));
    bool is_dense = reinterpret_cast<uintptr_t>(view.data()) % view.itemsize() == 0;
    bool is_broadcast = false;
    int64_t size = 1;
    for (size_t axis = view.ndim(); axis-- > 0;) {
        const int64_t length = view.shape_ptr()[axis];
        PyTuple_SET_ITEM(shape.ptr(), axis, nb::int_(length).release().ptr());
        is_dense &= length == 1 || view.stride(axis) == size;
        is_broadcast |= length > 1 && view.stride(axis) == 0;
        size *= length;
    }
    return nb::cast(Operand{name, library, array, nb::borrow(dtype), std::move(shape),
                            code == SATOM_BOOL ? SATOM_U8 : static_cast<satom_type>(code),
                            on_gpu ? view.device_id() : CPU, const_cast<void *>(view.data()),
                            static_cast<uint64_t>(size), is_dense || size == 0,
                            is_broadcast && size != 0});
}

nb::object from_number(satom_number number) {
    return SATOM_IS_FLOAT(number.type)                    ? nb::cast(number.value.f)
           : SATOM_KIND(number.type) == SATOM_KIND_SIGNED ? nb::cast(number.value.i)
                                                          : nb::cast(number.value.u);
}

nb::tuple extremes(const Operand &dense) {
    satom_number low = satom_signed(0), high = low;
    run(current_stream(dense.library, dense.device), satom_sample_range, dense.type, dense.data,
        dense.size, &low, &high);
    return nb::make_tuple(from_number(low), from_number(high));
}

nb::bytes to_bytes(const Operand &dense) {
    std::vector<char> bytes(dense.bytes());
    download(dense, bytes.data());
    return nb::bytes(bytes.data(), bytes.size());
}

} // namespace

nb::object dtype_of(int code) {
    return dtypes()[nb::int_(code)];
}

satom_status copy_and_wait(satom_stream *stream, void *to, const void *from, uint64_t bytes) {
    TRY(satom_copy(stream, to, from, bytes));
    return satom_stream_wait(stream);
}

void download(const Operand &dense, void *to) {
    run(current_stream(dense.library, dense.device), copy_and_wait, to, dense.data, dense.bytes());
}

void bind_operands(nb::module_ &module) {
    nb::dict codes = constants({{"bool", SATOM_BOOL}});
#define ADD_CODE(constant, word, ...) codes[word] = static_cast<int>(constant);
    SATOM_TYPES(ADD_CODE)
    module.attr("CODES") = codes;
    module.attr("DTYPES") = dtypes();

    nb::class_<Operand>(module, "Operand")
        .def_ro("name", &Operand::name)
        .def_ro("library", &Operand::library)
        .def_ro("array", &Operand::array)
        .def_ro("dtype", &Operand::dtype)
        .def_ro("shape", &Operand::shape)
        .def_ro("device", &Operand::device)
        .def_ro("size", &Operand::size)
        .def_ro("is_dense", &Operand::is_dense)
        .def_ro("is_broadcast", &Operand::is_broadcast)
        .def("extremes", extremes)
        .def("to_bytes", to_bytes);
    module.def("describe", describe);
}
