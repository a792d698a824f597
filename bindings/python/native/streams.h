/* Runs libsatom's calls on the caller's CUDA stream, without the GIL. */
#ifndef SATOM_PYTHON_STREAMS_H
#define SATOM_PYTHON_STREAMS_H

#include "glue.h"

#include <satom/histogram.h>

#include <map>
#include <string>
#include <vector>

/* A device is a CUDA ordinal, or this. */
constexpr int CPU = -1;

inline satom_status open_device(int ordinal, satom_device **device) {
    const std::string name = ordinal == CPU ? "cpu" : "cuda:" + std::to_string(ordinal);
    return satom_device_open(name.c_str(), device);
}

/* The caller's stream. `owner` is the object, if any, that would destroy it. */
struct Stream {
    int device;
    Address handle;
    nb::object owner;

    std::pair<int, Address> identity() const { return {device, handle}; }
};

/* A wrapper of a stream, and what is worth keeping from one call on it to the next. */
struct Lane {
    satom_stream *stream = nullptr;
    satom_bins *bins = nullptr;
    std::vector<uint64_t> bins_recipe;
};

/* Lends a lane to one call, so that no other thread takes its report of a bad index. Lanes are kept
 * for good: destroying one would use its stream, which the caller may have destroyed first. */
class Lease {
  public:
    explicit Lease(const Stream &stream) : idle(idle_lanes()[stream.identity()]) {
        if (!idle.empty()) {
            lane = std::move(idle.back());
            idle.pop_back();
        }
    }
    Lease(const Lease &) = delete;
    ~Lease() {
        if (lane.stream)
            idle.push_back(std::move(lane));
    }

    Lane lane;

  private:
    /* The GIL guards these. */
    static std::map<std::pair<int, Address>, std::vector<Lane>> &idle_lanes() {
        static auto *const lanes = new std::map<std::pair<int, Address>, std::vector<Lane>>;
        return *lanes;
    }

    std::vector<Lane> &idle;
};

/* Gives the status of `work(lane)`. */
template <typename Work>
satom_status attempt(const Stream &stream, Work work) {
    Lease lease(stream);
    return without_gil([&] {
        if (!lease.lane.stream) {
            satom_device *device;
            TRY(open_device(stream.device, &device));
            TRY(satom_stream_wrap(device, at(stream.handle), &lease.lane.stream));
        }
        return work(lease.lane);
    });
}

/* Calls `function(stream, arguments...)`, and raises its failure. */
template <typename Function, typename... Arguments>
void run(const Stream &stream, Function function, Arguments... arguments) {
    check(attempt(stream, [&](Lane &lane) { return function(lane.stream, arguments...); }));
}

/* An object of libsatom's, and the stream that has its latest work. Python locks it for each call.
 */
struct Resident {
    Stream stream;

    void move_to(const Stream &next) {
        if (next.identity() == stream.identity())
            return;
        run(stream, satom_stream_wait);
        stream = next;
    }

    /* For a destructor, which has nobody to tell of a failure. */
    template <typename Object>
    void destroy(satom_status (*function)(satom_stream *, Object *), Object *object) const {
        attempt(stream, [&](Lane &lane) { return function(lane.stream, object); });
    }
};

inline void bind_streams(nb::module_ &module) {
    using namespace nb::literals;
    module.attr("CPU") = CPU;

    module.def("device_named", [](const char *name) {
        satom_device *device = nullptr;
        check(without_gil([&] { return satom_device_open(name, &device); }));
        satom_device_info info{};
        info.size = sizeof info;
        check(satom_device_describe(device, &info));
        return info.cuda_ordinal;
    });

    nb::class_<Stream>(module, "Stream")
        .def(nb::init<int, Address, nb::object>(), "device"_a, "handle"_a, "owner"_a.none())
        .def("wait", [](const Stream &stream) { run(stream, satom_stream_wait); });

    nb::class_<Resident>(module, "Resident")
        .def_ro("stream", &Resident::stream, nb::rv_policy::copy)
        .def("move_to", &Resident::move_to);
}

#endif
