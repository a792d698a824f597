/* Kernels that are compiled at run time. */
#include "call.h"
#include "module.h"

#include <nanobind/stl/array.h>

#include <memory>
#include <string>

namespace {

/* One kernel, in a set of its own. */
class Program {
  public:
    Program(int on, const char *kernel_name, const char *source, const nb::tuple &given_flags)
        : ordinal(on), name(kernel_name) {
        std::vector<const char *> flags;
        for (const nb::handle flag : given_flags)
            flags.push_back(nb::cast<const char *>(flag));
        satom_kernel_options options{};
        options.size = sizeof options;
        options.flags = flags.data();
        options.flag_count = flags.size();
        const satom_status status = without_gil([&] { return define(source, options); });
        if (status == SATOM_COMPILE_ERROR)
            fail(PyExc_ValueError, satom_kernel_diagnostics());
        check(status);
        /* This replaces what is not UTF-8. */
        warnings = owned<nb::str>(PyUnicode_FromFormat("%s", satom_kernel_diagnostics()));
    }

    /* (is_pointer, type, is_const, bytes) of each. */
    nb::list signature() const {
        nb::list rows;
        for (const satom_parameter &p : parameters)
            rows.append(nb::make_tuple(p.is_pointer != 0, p.type, p.is_const != 0, p.bytes));
        return rows;
    }

    /* `given` has an Operand or None for each pointer, and for each value its bytes. */
    void launch(std::array<uint64_t, 3> grid, std::array<uint64_t, 3> block, uint64_t shared_bytes,
                const nb::list &given) const {
        std::vector<const Operand *> arrays;
        for (size_t i = 0; i < parameters.size(); ++i)
            if (parameters[i].is_pointer && !given[i].is_none())
                arrays.push_back(nb::cast<const Operand *>(given[i]));
        Call call(ordinal, "the kernel", arrays);

        std::vector<satom_argument> arguments;
        arguments.reserve(parameters.size());
        auto array = arrays.begin();
        for (const satom_parameter &p : parameters) {
            const nb::object item = given[arguments.size()];
            const void *data = !p.is_pointer    ? nb::cast<nb::bytes>(item).data()
                               : item.is_none() ? nullptr
                                                : call.data(**array++);
            const int kind = p.is_pointer ? SATOM_BY_POINTER : SATOM_BY_VALUE;
            arguments.push_back({kind, p.type, data, p.bytes});
        }
        const satom_launch_shape shape{sizeof shape,
                                       {grid[0], grid[1], grid[2]},
                                       {block[0], block[1], block[2]},
                                       shared_bytes};
        run(call.stream, [&](satom_stream *stream) {
            return satom_kernel_launch(set.get(), name.c_str(), stream, &shape, arguments.data(),
                                       arguments.size());
        });
        call.finish();
    }

    nb::str warnings;

  private:
    satom_status define(const char *source, const satom_kernel_options &options) {
        satom_device *device;
        satom_kernel_set *made;
        TRY(open_device(ordinal, &device));
        TRY(satom_kernel_set_create(device, &made));
        set.reset(made);
        TRY(satom_kernel_define(made, name.c_str(), source, &options));

        satom_kernel_info info{};
        info.size = sizeof info;
        TRY(satom_kernel_describe(made, name.c_str(), &info));
        parameters.resize(info.parameter_count);
        for (size_t i = 0; i < parameters.size(); ++i) {
            parameters[i].size = sizeof parameters[i];
            TRY(satom_kernel_parameter(made, name.c_str(), i, &parameters[i]));
        }
        return SATOM_OK;
    }

    int ordinal;
    std::string name;
    std::vector<satom_parameter> parameters;
    std::unique_ptr<satom_kernel_set, void (*)(satom_kernel_set *)> set{nullptr,
                                                                        satom_kernel_set_destroy};
};

} // namespace

void bind_kernel(nb::module_ &module) {
    nb::class_<Program>(module, "Program")
        .def(nb::init<int, const char *, const char *, const nb::tuple &>())
        .def_ro("warnings", &Program::warnings)
        .def("signature", &Program::signature)
        .def("launch", &Program::launch);
}
