/* The lowering. */
#include "module.h"

#include <satom/lower.h>

#include <string>

namespace {

/* `given` has satom.lower's arguments as strings, less those that are None. The halves of a pair of
 * registers are "value" and "value_high". */
nb::str lower(const nb::dict &given, bool no_result, bool native_only, bool opaque_pointers) {
    satom_lower_error error;
    const auto text = [&](const char *name) {
        return given.contains(name) ? nb::cast<const char *>(given[name]) : nullptr;
    };
    const auto word = [&](const char *name, int vocabulary) {
        int value = 0;
        if (text(name) && satom_lower_parse(vocabulary, text(name), &value, &error))
            fail(PyExc_ValueError, error.message, ("`" + std::string(name) + "`").c_str());
        return value;
    };

    satom_lower_request request{};
    request.size = sizeof request;
    request.op = word("op", SATOM_LOWER_OPS);
    request.type = word("type", SATOM_LOWER_TYPES);
    request.target = {word("arch", SATOM_LOWER_ARCHITECTURES),
                      word("ptx", SATOM_LOWER_PTX_VERSIONS)};
    request.order = word("order", SATOM_LOWER_ORDERS);
    request.failure_order = word("failure", SATOM_LOWER_ORDERS);
    request.scope = word("scope", SATOM_LOWER_SCOPES);
    request.space = word("space", SATOM_LOWER_SPACES);
    request.no_result = no_result;
    request.native_only = native_only;

    const satom_lower_options options{sizeof options,
                                      word("emit", SATOM_LOWER_FORMATS),
                                      /* explain */ 1,
                                      opaque_pointers,
                                      text("name"),
                                      text("address"),
                                      {text("value"), text("value_high")},
                                      {text("expected"), text("expected_high")},
                                      {text("result"), text("result_high")}};
    char rendered[SATOM_LOWER_MAX_TEXT];
    if (satom_lower_render(&request, &options, rendered, sizeof rendered, nullptr, &error))
        fail(PyExc_ValueError, error.message);
    return nb::str(rendered);
}

} // namespace

void bind_lower(nb::module_ &module) {
    module.def("lower", lower);
}
