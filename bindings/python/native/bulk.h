/* Histogram, scatter and HyperLogLog. */
#ifndef SATOM_PYTHON_BULK_H
#define SATOM_PYTHON_BULK_H

#include "streams.h"

#include <satom/hll.h>
#include <satom/scatter.h>

#include <cstring>

/* `float_type` is the type in which a float counts as having been given. */
inline satom_number to_number(nb::handle number, int float_type) {
    if (nb::isinstance<nb::float_>(number)) {
        satom_number real = satom_real(nb::cast<double>(number));
        real.type = as_type(float_type);
        return real;
    }
    int64_t value;
    return nb::try_cast(number, value) ? satom_signed(value)
                                       : satom_unsigned(nb::cast<uint64_t>(number));
}

inline nb::object from_number(satom_number number) {
    return SATOM_IS_FLOAT(number.type)                    ? nb::cast(number.value.f)
           : SATOM_KIND(number.type) == SATOM_KIND_SIGNED ? nb::cast(number.value.i)
                                                          : nb::cast(number.value.u);
}

inline nb::tuple extremes(const Stream &stream, int type, Address samples, uint64_t count) {
    satom_number low{}, high{};
    run(stream, satom_sample_range, as_type(type), at(samples), count, &low, &high);
    return nb::make_tuple(from_number(low), from_number(high));
}

/* Callers tend to repeat their bins, and making them costs more than a small histogram. */
constexpr uint64_t MAX_KEPT_BINS = 1 << 14;

inline void drop_bins(Lane &lane) {
    satom_bins_destroy(lane.stream, std::exchange(lane.bins, nullptr));
}

/* `make` fills lane.bins, unless they were made to the same recipe. An empty one matches none. */
template <typename Make>
void histogram(const Stream &stream, std::vector<uint64_t> recipe, Make make, Address samples,
               uint64_t count, Address counts) {
    check(attempt(stream, [&](Lane &lane) {
        if (!lane.bins || recipe != lane.bins_recipe) {
            drop_bins(lane);
            TRY(make(lane));
            lane.bins_recipe = std::move(recipe);
        }
        const satom_status status =
            satom_histogram(lane.stream, lane.bins, at(samples), count, at<uint64_t>(counts), 0);
        if (lane.bins_recipe.empty())
            drop_bins(lane);
        return status;
    }));
}

inline void even_histogram(const Stream &stream, int type, Address samples, uint64_t count,
                           Address counts, uint64_t bins, nb::handle from, nb::handle to,
                           int float_type) {
    const satom_number low = to_number(from, float_type), high = to_number(to, float_type);
    std::vector<uint64_t> recipe;
    if (bins <= MAX_KEPT_BINS)
        recipe = {0, as_type(type), bins, low.type, low.value.u, high.type, high.value.u};
    const auto make = [&](Lane &lane) {
        return satom_bins_even(lane.stream, as_type(type), bins, low, high, &lane.bins);
    };
    histogram(stream, std::move(recipe), make, samples, count, counts);
}

inline void edge_histogram(const Stream &stream, int type, Address samples, uint64_t count,
                           Address counts, uint64_t bins, int edge_type, Address edges) {
    std::vector<uint64_t> recipe;
    if (bins <= MAX_KEPT_BINS) {
        recipe = {as_type(edge_type), as_type(type), bins};
        const size_t head = recipe.size();
        recipe.resize(head + bins + 1);
        std::memcpy(&recipe[head], at(edges), (bins + 1) * SATOM_BYTES(edge_type));
    }
    const auto make = [&](Lane &lane) {
        return satom_bins_from_edges(lane.stream, as_type(type), bins, as_type(edge_type),
                                     at(edges), &lane.bins);
    };
    histogram(stream, std::move(recipe), make, samples, count, counts);
}

/* It waits, as that is when a GPU reports a bad index. */
inline void scatter(const Stream &stream, int op, bool reproducible, int type, Address out,
                    uint64_t cells, uint64_t width, int index_type, Address index, uint64_t count,
                    Address values) {
    satom_scatter_request request{};
    request.size = sizeof request;
    request.op = static_cast<satom_scatter_op>(op);
    request.flags = reproducible ? SATOM_SCATTER_REPRODUCIBLE : 0;
    request.type = as_type(type);
    request.index_type = as_type(index_type);
    request.width = width;
    request.cells = cells;
    request.out = at(out);
    request.count = count;
    request.index = at(index);
    request.values = at(values);
    run(stream, [&](satom_stream *on) {
        TRY(satom_scatter(on, &request));
        return satom_stream_wait(on);
    });
}

struct Sketch : Resident {
    satom_hll *sketch = nullptr;

    Sketch(const Stream &on, int profile, int precision) : Resident{on} {
        run(stream, satom_hll_create, profile, precision, &sketch);
    }
    Sketch(const Stream &on, int profile, const nb::bytes &saved) : Resident{on} {
        run(stream, satom_hll_load, profile, saved.data(), saved.size(), &sketch);
    }
    Sketch(const Sketch &) = delete;
    ~Sketch() { destroy(satom_hll_destroy, sketch); }

    int precision() const {
        satom_hll_view view;
        check(satom_hll_get_view(sketch, &view));
        return view.precision;
    }

    void add(int type, Address items, uint64_t count) {
        run(stream, satom_hll_add, sketch, as_type(type), at(items), count);
    }

    void add_strings(Address offsets, uint64_t count, Address bytes, uint64_t byte_count) {
        run(stream, satom_hll_add_strings, sketch, SATOM_U64, at(offsets), count, at(bytes),
            byte_count);
    }

    void merge(const Sketch &other) { run(stream, satom_hll_merge, sketch, other.sketch); }

    double estimate() const {
        double found = 0;
        run(stream, satom_hll_estimate, sketch, &found);
        return found;
    }

    nb::bytes save() const {
        std::vector<char> saved(satom_hll_saved_size(sketch));
        run(stream, satom_hll_save, sketch, saved.data(), saved.size());
        return nb::bytes(saved.data(), saved.size());
    }
};

inline void bind_bulk(nb::module_ &module) {
    module.attr("MAX_BINS") = SATOM_MAX_BINS;
    module.def("extremes", extremes);
    module.def("even_histogram", even_histogram);
    module.def("edge_histogram", edge_histogram);

    module.attr("SCATTER_OPS") = constants({{"add", SATOM_SCATTER_ADD},
                                            {"mul", SATOM_SCATTER_MUL},
                                            {"min", SATOM_SCATTER_MIN},
                                            {"max", SATOM_SCATTER_MAX},
                                            {"assign", SATOM_SCATTER_ASSIGN}});
    module.def("scatter", scatter);

    module.attr("PROFILES") =
        constants({{"spark", SATOM_HLL_SPARK}, {"datasketches", SATOM_HLL_DATASKETCHES}});
    module.attr("MIN_PRECISION") = SATOM_HLL_MIN_PRECISION;
    module.attr("MAX_PRECISION") = SATOM_HLL_MAX_PRECISION;
    nb::class_<Sketch, Resident>(module, "Sketch")
        .def(nb::init<const Stream &, int, int>())
        .def(nb::init<const Stream &, int, const nb::bytes &>())
        .def_prop_ro("precision", &Sketch::precision)
        .def("add", &Sketch::add)
        .def("add_strings", &Sketch::add_strings)
        .def("merge", &Sketch::merge)
        .def("estimate", &Sketch::estimate)
        .def("save", &Sketch::save);
}

#endif
