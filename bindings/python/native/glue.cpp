#include "glue.h"

nb::dict constants(std::initializer_list<std::pair<const char *, int>> rows) {
    nb::dict table;
    for (const auto &[word, value] : rows)
        table[word] = value;
    return table;
}

void fail(PyObject *type, const char *message, const char *culprit) {
    PyErr_Format(type, "%s%s%s", culprit ? culprit : "", culprit ? ": " : "", message);
    throw nb::python_error();
}

void check(satom_status status, const char *culprit) {
    switch (status) {
    case SATOM_OK:
        return;
    case SATOM_INVALID_ARGUMENT:
    case SATOM_CORRUPT_DATA:
        fail(PyExc_ValueError, satom_error_message(), culprit);
    case SATOM_OUT_OF_MEMORY:
        fail(PyExc_MemoryError, satom_error_message());
    case SATOM_BAD_INDEX:
        fail(PyExc_IndexError, satom_error_message());
    case SATOM_INTERRUPTED:
        if (PyErr_Occurred())
            throw nb::python_error();
        [[fallthrough]];
    default:
        fail(PyExc_RuntimeError, satom_error_message());
    }
}
