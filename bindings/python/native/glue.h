/* How addresses, types, constants, failures and control cross between Python and C. */
#ifndef SATOM_PYTHON_GLUE_H
#define SATOM_PYTHON_GLUE_H

#include <satom/kernel.h>

#include <nanobind/nanobind.h>

#include <unistd.h>

#include <utility>

namespace nb = nanobind;

inline void *at(uintptr_t address) {
    return reinterpret_cast<void *>(address); /* NOLINT(performance-no-int-to-ptr) */
}

nb::dict constants(std::initializer_list<std::pair<const char *, int>> rows);

/* Takes a new reference from CPython, where null means that it has raised. */
template <typename Object = nb::object>
Object owned(PyObject *made) {
    if (!made)
        throw nb::python_error();
    return nb::steal<Object>(made);
}

/* `culprit`, if any, names the arguments at fault. */
[[noreturn]] void fail(PyObject *type, const char *message, const char *culprit = nullptr);

/* Raises the exception that stands for a failure. */
void check(satom_status status, const char *culprit = nullptr);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (const satom_status failure = (call); failure != SATOM_OK)                              \
            return failure;                                                                        \
    } while (0)

/* Before 3.14, Python ends a daemon thread that wants the GIL during shutdown by unwinding it,
 * which through C++ aborts the process. This parks the thread instead, as later versions do. */
template <typename Enter>
void entering_python(Enter enter) {
    struct Guard {
        bool returned = false;
        ~Guard() {
            while (!returned)
                pause();
        }
    } guard;
    enter();
    guard.returned = true;
}

/* `work` may not touch Python, and gives a status. */
template <typename Work>
satom_status without_gil(Work work) {
    PyThreadState *state = PyEval_SaveThread();
    const satom_status status = [&]() noexcept { return work(); }();
    entering_python([&] { PyEval_RestoreThread(state); });
    return status;
}

/* A method or a flag of Python's objects, whose name is made once. */
class Member {
  public:
    explicit Member(const char *text) : name(owned(PyUnicode_InternFromString(text)).release()) {}

    bool is_set(nb::handle self) const { return nb::getattr(self, name).ptr() == Py_True; }

    template <typename... Arguments>
    nb::object operator()(nb::handle self, const Arguments &...arguments) const {
        PyObject *result;
        entering_python([&] {
            result =
                PyObject_CallMethodObjArgs(self.ptr(), name.ptr(), arguments.ptr()..., nullptr);
        });
        return owned(result);
    }

  private:
    nb::handle name;
};

#endif
