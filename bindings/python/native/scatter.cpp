/* The scatter. */
#include "call.h"
#include "module.h"

#include <satom/scatter.h>

namespace {

bool overlap(const Operand &a, const Operand &b) {
    const auto a_at = reinterpret_cast<uintptr_t>(a.data),
               b_at = reinterpret_cast<uintptr_t>(b.data);
    return a_at < b_at + b.bytes() && b_at < a_at + a.bytes();
}

/* Gives the positions of an argmin or an argmax, and otherwise None. */
nb::object scatter(int op, bool reproducible, const Operand &out, uint64_t width,
                   const Operand &index, const Operand &values) {
    Call call(out.device, "`out`", {&out, &index, &values});
    /* As in NumPy, what is read is what the arrays held before the call. */
    const auto read = [&](const Operand &operand, uint64_t count) {
        satom_column column = call.spread(operand, count);
        if (column.data == operand.data && overlap(out, operand))
            column.data = call.copy(operand);
        return column;
    };
    const bool has_positions = op == SATOM_SCATTER_ARGMIN || op == SATOM_SCATTER_ARGMAX;
    const Memory positions = has_positions ? call.empty(out.shape, dtype_of(SATOM_I64)) : Memory{};
    if (width != 0) {
        const satom_column where = read(index, index.size), what = read(values, index.size * width);
        const satom_scatter_request request{.size = sizeof request,
                                            .op = static_cast<satom_scatter_op>(op),
                                            .flags = reproducible ? SATOM_SCATTER_REPRODUCIBLE : 0,
                                            .type = out.type,
                                            .width = width,
                                            .cells = out.size / width,
                                            .out = out.data,
                                            .positions = static_cast<int64_t *>(positions.data)};
        run_and_wait(call.stream, satom_scatter_columns, &request, &where, &what);
    }
    return has_positions ? call.result(positions) : nb::none();
}

} // namespace

void bind_scatter(nb::module_ &module) {
    module.attr("SCATTER_OPS") = constants({{"add", SATOM_SCATTER_ADD},
                                            {"mul", SATOM_SCATTER_MUL},
                                            {"min", SATOM_SCATTER_MIN},
                                            {"max", SATOM_SCATTER_MAX},
                                            {"assign", SATOM_SCATTER_ASSIGN},
                                            {"argmin", SATOM_SCATTER_ARGMIN},
                                            {"argmax", SATOM_SCATTER_ARGMAX}});
    module.def("scatter", scatter);
}
