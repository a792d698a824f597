/* satom._native: libsatom's public calls, for the Python beside this folder, which checks every
 * argument first. The parts are headers because each translation unit pays for all of nanobind. */
#include "arrays.h"
#include "bulk.h"
#include "kernel.h"
#include "lower.h"
#include "map.h"

NB_MODULE(_native, module) {
    /* A sketch that a daemon thread or a cycle holds at exit is no fault. */
    nb::set_leak_warnings(false);
    module.attr("VERSION") =
        nb::str("{}.{}.{}").format(SATOM_VERSION_MAJOR, SATOM_VERSION_MINOR, SATOM_VERSION_PATCH);
    bind_streams(module);
    bind_arrays(module);
    bind_bulk(module);
    bind_map(module);
    bind_kernel(module);
    module.def("lower", lower);
}
