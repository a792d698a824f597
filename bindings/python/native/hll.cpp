/* HyperLogLog. */
#include "call.h"
#include "device_object.h"
#include "module.h"

#include <satom/hll.h>

namespace {

class Sketch : DeviceObject {
  public:
    Sketch(int on, int profile, int precision) : DeviceObject(on) {
        run(stream, satom_hll_create, profile, precision, &sketch);
    }
    Sketch(int on, int profile, const nb::bytes &saved) : DeviceObject(on) {
        const void *bytes = saved.data();
        const size_t size = saved.size();
        const auto load = [&](StreamContext &context) {
            return satom_hll_load(context.stream, profile, bytes, size, &sketch);
        };
        check(attempt(stream, load), "`data`");
    }
    ~Sketch() { destroy(satom_hll_destroy, sketch); }

    int precision() const {
        satom_hll_view view;
        check(satom_hll_get_view(sketch, &view));
        return view.precision;
    }

    void add(const Operand &items) {
        Call call(device, "the sketch", {&items});
        const satom_column column = call.column(items);
        const Lock held = lock(call.stream);
        if (items.dtype.is_none())
            return run_and_wait(stream, satom_hll_add_column, sketch, &column);
        run(stream, satom_hll_add_column, sketch, &column);
        call.finish();
    }

    void merge(Sketch &other) {
        if (&other == this)
            return;
        const auto held = lock_with(other);
        other.move_to(stream);
        const auto merge = [&](StreamContext &context) {
            return satom_hll_merge(context.stream, sketch, other.sketch);
        };
        check(attempt(stream, merge), "`other`");
    }

    double estimate() {
        double found = 0;
        const Lock held = lock();
        run(stream, satom_hll_estimate, sketch, &found);
        return found;
    }

    nb::bytes save() {
        std::vector<char> saved(satom_hll_saved_size(sketch));
        const Lock held = lock();
        run(stream, satom_hll_save, sketch, saved.data(), saved.size());
        return nb::bytes(saved.data(), saved.size());
    }

  private:
    satom_hll *sketch = nullptr;
};

} // namespace

void bind_hll(nb::module_ &module) {
    module.attr("PROFILES") =
        constants({{"spark", SATOM_HLL_SPARK}, {"datasketches", SATOM_HLL_DATASKETCHES}});
    module.attr("MIN_PRECISION") = SATOM_HLL_MIN_PRECISION;
    module.attr("MAX_PRECISION") = SATOM_HLL_MAX_PRECISION;
    nb::class_<Sketch>(module, "Sketch")
        .def(nb::init<int, int, int>())
        .def(nb::init<int, int, const nb::bytes &>())
        .def_prop_ro("precision", &Sketch::precision)
        .def("add", &Sketch::add)
        .def("merge", &Sketch::merge)
        .def("estimate", &Sketch::estimate)
        .def("save", &Sketch::save);
}
