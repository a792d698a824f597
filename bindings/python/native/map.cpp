/* The hash map and set. */
#include "call.h"
#include "device_object.h"
#include "module.h"

#include <satom/map.h>

namespace {

class Table : DeviceObject {
  public:
    /* What `write` may do, beside the operations of satom_map_apply. */
    static constexpr int INSERT = -1, ASSIGN = -2;

    /* A set's `value_type` is 0. `library` is for the entries, until an array has been stored. */
    Table(int on, int key_type, int value_type, uint64_t capacity, nb::object library)
        : DeviceObject(on), last_library(std::move(library)),
          home(value_type ? "the map" : "the set") {
        const satom_map_options options{.size = sizeof options,
                                        .key_type = static_cast<satom_type>(key_type),
                                        .value_type = static_cast<satom_type>(value_type),
                                        .capacity = capacity};
        run(stream, satom_map_create, &options, &map);
    }
    ~Table() { destroy(satom_map_destroy, map); }

    /* `values` is null for a set. */
    void write(int op, const Operand &keys, const Operand *values) {
        Call call(device, home, {&keys, values ? values : &keys});
        const void *key_data = call.data(keys);
        const void *value_data = values ? call.spread(*values, keys.size) : nullptr;
        const Lock held = lock(call.stream);
        if (op == INSERT)
            run(stream, satom_map_insert, map, key_data, value_data, keys.size, nullptr);
        else if (op == ASSIGN)
            run(stream, satom_map_assign, map, key_data, value_data, keys.size);
        else
            run(stream, satom_map_apply, map, static_cast<satom_op>(op), key_data, value_data,
                keys.size);
        if (call.has_arrays)
            last_library = call.library;
        call.finish();
    }

    nb::tuple find(const Operand &keys, nb::handle value_dtype) {
        Call call(device, home, {&keys});
        const void *key_data = call.data(keys);
        const Memory values = call.empty(keys.shape, value_dtype);
        const Memory found = call.empty(keys.shape, dtype_of(SATOM_BOOL));
        const Lock held = lock(call.stream);
        run(stream, satom_map_find, map, key_data, keys.size, values.data,
            static_cast<uint8_t *>(found.data));
        call.finish();
        return nb::make_tuple(call.result(values), call.result(found));
    }

    nb::object contains(const Operand &keys) {
        Call call(device, home, {&keys});
        const void *key_data = call.data(keys);
        const Memory found = call.empty(keys.shape, dtype_of(SATOM_BOOL));
        const Lock held = lock(call.stream);
        run(stream, satom_map_contains, map, key_data, keys.size,
            static_cast<uint8_t *>(found.data));
        call.finish();
        return call.result(found);
    }

    void erase(const Operand &keys) {
        Call call(device, home, {&keys});
        const void *key_data = call.data(keys);
        const Lock held = lock(call.stream);
        run(stream, satom_map_erase, map, key_data, keys.size);
        call.finish();
    }

    uint64_t size() {
        uint64_t count = 0;
        const Lock held = lock();
        run(stream, satom_map_size, map, &count);
        return count;
    }

    /* The keys, and in a map the values, as `library`'s arrays of those `dtypes`. */
    nb::list entries(const nb::object &library, const nb::list &dtypes) {
        Call call(device, library);
        const Lock held = lock(call.stream);
        uint64_t count = 0;
        run(stream, satom_map_size, map, &count);
        Memory columns[2] = {};
        for (size_t i = 0; i < dtypes.size(); ++i)
            columns[i] = call.empty(nb::make_tuple(count), dtypes[i]);
        run(stream, satom_map_entries, map, columns[0].data, columns[1].data, count, &count);
        call.finish();
        nb::list results;
        for (size_t i = 0; i < dtypes.size(); ++i)
            results.append(call.result(columns[i]));
        return results;
    }

    nb::object last_library;

  private:
    const char *home;
    satom_map *map = nullptr;
};

} // namespace

void bind_map(nb::module_ &module) {
    using namespace nb::literals;
    module.attr("INSERT") = Table::INSERT;
    module.attr("ASSIGN") = Table::ASSIGN;
    module.attr("MAP_OPS") =
        constants({{"add", SATOM_OP_ADD}, {"min", SATOM_OP_MIN}, {"max", SATOM_OP_MAX}});
    nb::class_<Table>(module, "Table")
        .def(nb::init<int, int, int, uint64_t, nb::object>())
        .def_ro("last_library", &Table::last_library)
        .def("write", &Table::write, "op"_a, "keys"_a, "values"_a = nb::none())
        .def("find", &Table::find)
        .def("contains", &Table::contains)
        .def("erase", &Table::erase)
        .def("size", &Table::size)
        .def("entries", &Table::entries);
}
