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

void scatter(int op, bool reproducible, const Operand &out, uint64_t width, const Operand &index,
             const Operand &values) {
    Call call(out.device, "`out`", {&out, &index, &values});
    /* As in NumPy, what is read is what the arrays held before the call. */
    const auto read = [&](const Operand &operand, uint64_t count) {
        return operand.size == count && overlap(out, operand) ? call.copy(operand)
                                                              : call.spread(operand, count);
    };
    const satom_scatter_request request{.size = sizeof request,
                                        .op = static_cast<satom_scatter_op>(op),
                                        .flags = reproducible ? SATOM_SCATTER_REPRODUCIBLE : 0,
                                        .type = out.type,
                                        .index_type = index.type,
                                        .width = width,
                                        .cells = out.size / width,
                                        .out = out.data,
                                        .count = index.size,
                                        .index = read(index, index.size),
                                        .values = read(values, index.size * width)};
    run_and_wait(call.stream, satom_scatter, &request);
}

} // namespace

void bind_scatter(nb::module_ &module) {
    module.attr("SCATTER_OPS") = constants({{"add", SATOM_SCATTER_ADD},
                                            {"mul", SATOM_SCATTER_MUL},
                                            {"min", SATOM_SCATTER_MIN},
                                            {"max", SATOM_SCATTER_MAX},
                                            {"assign", SATOM_SCATTER_ASSIGN}});
    module.def("scatter", scatter);
}
