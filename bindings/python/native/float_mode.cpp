/* libsatom sets the caller's float mode aside for its own work. This does so for the package's. */
#include "module.h"

#include <fenv.h>

namespace {

nb::object call_in_default_float_mode(nb::handle function, const nb::tuple &args,
                                      const nb::dict &kwargs) {
    femode_t callers;
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE); /* which also ends any flushing */
    PyObject *result;
    entering_python([&] { result = PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()); });
    fesetmode(&callers);
    return owned(result);
}

} // namespace

void bind_float_mode(nb::module_ &module) {
    module.def("call_in_default_float_mode", call_in_default_float_mode);
}
