/* The histogram. */
#ifndef SATOM_PYTHON_HISTOGRAM_H
#define SATOM_PYTHON_HISTOGRAM_H

#include "call.h"

/* Callers tend to repeat their bins, and making them costs more than a small histogram. */
constexpr uint64_t MAX_KEPT_BINS = 1 << 14;

inline void drop_bins(Lane &lane) {
    satom_bins_destroy(lane.stream, std::exchange(lane.bins, nullptr));
}

/* `make` fills lane.bins, unless those were made to the same recipe. `origin` names the arguments
 * that it comes from. */
template <typename Make>
nb::object histogram(const Operand &samples, uint64_t bins, std::vector<uint64_t> &recipe,
                     const char *origin, Make make) {
    Call call(samples.device, "`samples`", {&samples});
    const Memory counts = call.empty(nb::make_tuple(bins), dtype_of(SATOM_I64));
    const satom_status status = attempt(call.stream, [&](Lane &lane) {
        if (!lane.bins || recipe != lane.bins_recipe) {
            drop_bins(lane);
            TRY(make(lane));
        }
        const satom_status counted =
            satom_histogram(lane.stream, lane.bins, samples.data, samples.size,
                            static_cast<uint64_t *>(counts.data), 0);
        if (bins <= MAX_KEPT_BINS)
            lane.bins_recipe.swap(recipe);
        else
            drop_bins(lane);
        return counted;
    });
    check(status, origin);
    call.finish();
    return call.result(counts);
}

/* `float_type` is the type in which a float counts as having been given. */
inline satom_number to_number(nb::handle number, int float_type) {
    if (nb::isinstance<nb::float_>(number)) {
        satom_number real = satom_real(nb::cast<double>(number));
        real.type = static_cast<satom_type>(float_type);
        return real;
    }
    int64_t value;
    return nb::try_cast(number, value) ? satom_signed(value)
                                       : satom_unsigned(nb::cast<uint64_t>(number));
}

inline nb::object even_histogram(const Operand &samples, uint64_t bins, nb::handle from,
                                 nb::handle to, int float_type, const char *origin) {
    const satom_number low = to_number(from, float_type), high = to_number(to, float_type);
    /* A recipe ends with the type of the edges, if they are given, and that of the samples. */
    std::vector<uint64_t> recipe{low.value.u, high.value.u, low.type, high.type, bins,
                                 0,           samples.type};
    return histogram(samples, bins, recipe, origin, [&](Lane &lane) {
        return satom_bins_even(lane.stream, samples.type, bins, low, high, &lane.bins);
    });
}

inline nb::object edge_histogram(const Operand &samples, const Operand &edges) {
    const uint64_t bins = edges.size - 1;
    std::vector<uint64_t> recipe(edges.size + 2);
    download(edges, recipe.data());
    recipe[edges.size] = edges.type;
    recipe[edges.size + 1] = samples.type;
    return histogram(samples, bins, recipe, "`bins`", [&](Lane &lane) {
        return satom_bins_from_edges(lane.stream, samples.type, bins, edges.type, recipe.data(),
                                     &lane.bins);
    });
}

inline void bind_histogram(nb::module_ &module) {
    module.attr("MAX_BINS") = SATOM_MAX_BINS;
    module.def("even_histogram", even_histogram);
    module.def("edge_histogram", edge_histogram);
}

#endif
