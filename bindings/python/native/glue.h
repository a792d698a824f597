/* How addresses, types, constants and failures cross between Python and C. */
#ifndef SATOM_PYTHON_GLUE_H
#define SATOM_PYTHON_GLUE_H

#include <satom/kernel.h>

#include <nanobind/nanobind.h>

#include <utility>

namespace nb = nanobind;

/* Python holds the arrays, and names their memory by its address. */
using Address = uintptr_t;

template <typename T = void>
T *at(Address address) {
    return reinterpret_cast<T *>(address); /* NOLINT(performance-no-int-to-ptr) */
}

/* There is no arithmetic on bool, whose values are those of its byte. */
inline satom_type as_type(int type) {
    return type == SATOM_BOOL ? SATOM_U8 : static_cast<satom_type>(type);
}

inline nb::dict constants(std::initializer_list<std::pair<const char *, int>> rows) {
    nb::dict table;
    for (const auto &[word, value] : rows)
        table[word] = value;
    return table;
}

/* A message may have been cut in the middle of a character. */
inline nb::str decoded(const char *text) {
    PyObject *made = PyUnicode_FromFormat("%s", text);
    return made ? nb::steal<nb::str>(made) : throw nb::python_error();
}

[[noreturn]] inline void fail(PyObject *type, const char *message) {
    PyErr_SetObject(type, decoded(message).ptr());
    throw nb::python_error();
}

inline void check(satom_status status) {
    if (status == SATOM_OK)
        return;
    PyObject *type = status == SATOM_INVALID_ARGUMENT || status == SATOM_CORRUPT_DATA
                         ? PyExc_ValueError
                     : status == SATOM_OUT_OF_MEMORY ? PyExc_MemoryError
                     : status == SATOM_BAD_INDEX     ? PyExc_IndexError
                                                     : PyExc_RuntimeError;
    fail(type, satom_error_message());
}

template <typename Work>
satom_status without_gil(Work work) {
    const nb::gil_scoped_release released;
    return work();
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (const satom_status failure = (call); failure != SATOM_OK)                              \
            return failure;                                                                        \
    } while (0)

#endif
