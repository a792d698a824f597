/* satom._native: runs libsatom's public calls on operands that the package's Python has checked.
 * The parts are headers because each translation unit would pay for all of nanobind. */
#include "histogram.h"
#include "hll.h"
#include "host_data.h"
#include "kernel.h"
#include "lower.h"
#include "map.h"
#include "scatter.h"

NB_MODULE(_native, module) {
    /* A sketch that a daemon thread or a cycle holds at exit is no fault. */
    nb::set_leak_warnings(false);
    module.attr("VERSION") =
        nb::str("{}.{}.{}").format(SATOM_VERSION_MAJOR, SATOM_VERSION_MINOR, SATOM_VERSION_PATCH);
    module.attr("CPU") = CPU;
    module.def("device_named", device_named);
    module.def("lower", lower);
    bind_threads(module);
    bind_operands(module);
    bind_host_data(module);
    bind_histogram(module);
    bind_scatter(module);
    bind_hll(module);
    bind_map(module);
    bind_kernel(module);
}
