/* The histogram. */
#include "call.h"
#include "module.h"

namespace {

/* Callers tend to repeat their bins, and making them costs more than a small histogram. */
constexpr uint64_t MAX_KEPT_BINS = 1 << 14;

void drop_bins(StreamContext &context) {
    satom_bins_destroy(context.stream, std::exchange(context.bins, nullptr));
}

/* `make` fills context.bins, unless those were made from the same `key`, which holds all that
 * defines them. `origin` names the arguments that it comes from. */
template <typename Make>
nb::object histogram(const Operand &samples, uint64_t bins, std::vector<uint64_t> &key,
                     const char *origin, Make make) {
    Call call(samples.device, "`samples`", {&samples});
    const satom_column column = call.column(samples);
    const Memory counts = call.empty(nb::make_tuple(bins), dtype_of(SATOM_I64));
    const satom_status status = attempt(call.stream, [&](StreamContext &context) {
        if (!context.bins || key != context.bins_key) {
            drop_bins(context);
            TRY(make(context));
        }
        const satom_status counted = satom_histogram_column(
            context.stream, context.bins, &column, static_cast<uint64_t *>(counts.data), 0);
        if (bins <= MAX_KEPT_BINS)
            context.bins_key.swap(key);
        else
            drop_bins(context);
        return counted;
    });
    check(status, origin);
    call.finish();
    return call.result(counts);
}

/* `float_type` is the type in which a float counts as having been given. */
satom_number to_number(nb::handle number, int float_type) {
    if (nb::isinstance<nb::float_>(number)) {
        satom_number real = satom_real(nb::cast<double>(number));
        real.type = static_cast<satom_type>(float_type);
        return real;
    }
    int64_t value;
    return nb::try_cast(number, value) ? satom_signed(value)
                                       : satom_unsigned(nb::cast<uint64_t>(number));
}

nb::object even_histogram(const Operand &samples, uint64_t bins, nb::handle from, nb::handle to,
                          int float_type, const char *origin) {
    const satom_number low = to_number(from, float_type), high = to_number(to, float_type);
    /* The key ends with the type of the edges, if they are given, and that of the samples. */
    std::vector<uint64_t> key{low.value.u, high.value.u, low.type, high.type, bins,
                              0,           samples.type};
    return histogram(samples, bins, key, origin, [&](StreamContext &context) {
        return satom_bins_even(context.stream, samples.type, bins, low, high, &context.bins);
    });
}

nb::object edge_histogram(const Operand &samples, const Operand &edges) {
    const uint64_t bins = edges.size - 1;
    std::vector<uint64_t> key(edges.size + 2);
    download(edges, key.data());
    key[edges.size] = edges.type;
    key[edges.size + 1] = samples.type;
    return histogram(samples, bins, key, "`bins`", [&](StreamContext &context) {
        return satom_bins_from_edges(context.stream, samples.type, bins, edges.type, key.data(),
                                     &context.bins);
    });
}

} // namespace

void bind_histogram(nb::module_ &module) {
    module.attr("MAX_BINS") = SATOM_MAX_BINS;
    module.def("even_histogram", even_histogram);
    module.def("edge_histogram", edge_histogram);
}
