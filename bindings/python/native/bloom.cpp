/* The Bloom filter. Python keeps its key type, and gives it to each call. */
#include "call.h"
#include "device_object.h"
#include "module.h"

namespace {

class Filter : DeviceObject {
  public:
    Filter(int on, uint64_t bytes) : DeviceObject(on) {
        run(stream, satom_bloom_create, 0, bytes, &filter);
    }
    Filter(int on, const nb::bytes &bitset) : DeviceObject(on) {
        const void *bits = bitset.data();
        const size_t bytes = bitset.size();
        const auto load = [&](StreamContext &context) {
            return satom_bloom_load(context.stream, 0, bits, bytes, &filter);
        };
        check(attempt(stream, load), "`bitset`");
    }
    ~Filter() { destroy(satom_bloom_destroy, filter); }

    uint64_t bytes() const { return satom_bloom_saved_size(filter); }

    void add(int key_type, const Operand &keys) {
        Call call(device, "the filter", {&keys});
        take(call, key_type, keys, satom_bloom_add_column);
    }

    /* The result is of the same kind of array as `like`. */
    nb::object contains(int key_type, const Operand &keys, const Operand &like) {
        Call call(device, "the filter", {&like, &keys});
        const Memory found = call.empty(keys.shape, dtype_of(SATOM_BOOL));
        take(call, key_type, keys, satom_bloom_contains_column, static_cast<uint8_t *>(found.data));
        return call.result(found);
    }

    void merge(Filter &other) {
        if (&other == this)
            return;
        const auto held = lock_with(other);
        other.move_to(stream);
        check(satom_bloom_set_key_type(filter, 0));
        run(stream, satom_bloom_merge, filter, other.filter);
    }

    nb::bytes save() {
        const auto saved =
            owned<nb::bytes>(PyBytes_FromStringAndSize(nullptr, Py_ssize_t(bytes())));
        const Lock held = lock();
        run(stream, satom_bloom_save, filter, PyBytes_AsString(saved.ptr()), bytes());
        return saved;
    }

    uintptr_t view_address(int key_type) {
        const Lock held = lock();
        check(satom_bloom_set_key_type(filter, key_type));
        check(satom_bloom_get_view(filter, &view));
        run(stream, satom_stream_wait);
        return reinterpret_cast<uintptr_t>(&view);
    }

  private:
    template <typename Function, typename... Results>
    void take(Call &call, int key_type, const Operand &keys, Function function,
              Results... results) {
        const satom_column column = call.column(keys);
        const Lock held = lock(call.stream);
        check(satom_bloom_set_key_type(filter, key_type));
        if (keys.dtype.is_none())
            return run_and_wait(stream, function, filter, &column, results...);
        run(stream, function, filter, &column, results...);
        call.finish();
    }

    satom_bloom *filter = nullptr;
    satom_bloom_view view{};
};

uint64_t bloom_bytes_for(uint64_t capacity, double false_positive_rate) {
    uint64_t bytes = 0;
    check(satom_bloom_bytes_for(capacity, false_positive_rate, &bytes));
    return bytes;
}

} // namespace

void bind_bloom(nb::module_ &module) {
    module.attr("BLOOM_VIEW_BYTES") = sizeof(satom_bloom_view);
    module.def("bloom_bytes_for", bloom_bytes_for);
    nb::class_<Filter>(module, "Filter")
        .def(nb::init<int, uint64_t>())
        .def(nb::init<int, const nb::bytes &>())
        .def_prop_ro("nbytes", &Filter::bytes)
        .def("add", &Filter::add)
        .def("contains", &Filter::contains)
        .def("merge", &Filter::merge)
        .def("save", &Filter::save)
        .def("view_address", &Filter::view_address);
}
