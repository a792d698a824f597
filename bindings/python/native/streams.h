/* Runs libsatom's calls on the caller's CUDA stream, without the GIL. */
#ifndef SATOM_PYTHON_STREAMS_H
#define SATOM_PYTHON_STREAMS_H

#include "threads.h"

#include <satom/histogram.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <vector>

/* A device is a CUDA ordinal, or this. */
constexpr int CPU = -1;

struct DeviceName {
    char text[24] = "cpu";

    explicit DeviceName(int device) {
        if (device != CPU)
            std::snprintf(text, sizeof text, "cuda:%d", device);
    }
};

inline satom_status open_device(int ordinal, satom_device **device) {
    return satom_device_open(DeviceName(ordinal).text, device);
}

inline int device_named(const char *name) {
    satom_device *device = nullptr;
    check(without_gil([&] { return satom_device_open(name, &device); }));
    satom_device_info info{};
    info.size = sizeof info;
    check(satom_device_describe(device, &info));
    return info.cuda_ordinal;
}

/* The caller's stream. `owner` is the object, if any, that would destroy it. */
struct Stream {
    int device;
    uintptr_t handle = 0;
    nb::object owner = {};

    std::pair<int, uintptr_t> identity() const { return {device, handle}; }
};

inline Stream current_stream(nb::handle library, int device) {
    static const Member stream("stream");
    if (device == CPU)
        return {CPU};
    const nb::tuple found = nb::cast<nb::tuple>(stream(library, nb::int_(device)));
    return {device, nb::cast<uintptr_t>(found[0]), found[1]};
}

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

    static void destroy_idle_lanes(const Stream &stream) {
        for (const Lane &lane : std::exchange(idle_lanes()[stream.identity()], {})) {
            satom_bins_destroy(lane.stream, lane.bins);
            satom_stream_destroy(lane.stream);
        }
    }

    Lane lane;

  private:
    using Lanes = std::map<std::pair<int, uintptr_t>, std::vector<Lane>>;

    /* The GIL guards these. */
    static Lanes &idle_lanes() {
        static Lanes *const lanes = new Lanes;
        return *lanes;
    }

    std::vector<Lane> &idle;
};

/* Gives the status of `work(lane)`. */
template <typename Work>
satom_status attempt_once(const Stream &stream, Work work) {
    Lease lease(stream);
    const int threads = process.threads;
    satom_interrupt_check *const interrupt = interrupt_check();
    return without_gil([&] {
        if (!lease.lane.stream) {
            satom_device *device;
            TRY(open_device(stream.device, &device));
            TRY(satom_stream_wrap(device, at(stream.handle), &lease.lane.stream));
        }
        TRY(satom_stream_set_threads(lease.lane.stream, threads));
        TRY(satom_stream_set_interrupt(lease.lane.stream, interrupt, nullptr));
        return work(lease.lane);
    });
}

/* A reset of the GPU outdates the lanes. Only the default stream outlives it, and gets new ones. */
template <typename Work>
satom_status attempt(const Stream &stream, Work work) {
    const satom_status status = attempt_once(stream, work);
    if (status != SATOM_DEVICE_RESET || stream.handle != 0)
        return status;
    Lease::destroy_idle_lanes(stream);
    return attempt_once(stream, work);
}

/* Calls `function(stream, arguments...)`, and raises its failure. */
template <typename Function, typename... Arguments>
void run(const Stream &stream, Function function, Arguments... arguments) {
    check(attempt(stream, [&](Lane &lane) { return function(lane.stream, arguments...); }));
}

/* An object of libsatom's, which serves one thread and one stream at a time. */
class Resident {
  protected:
    using Turn = std::unique_lock<ObjectLock>;

    explicit Resident(int on) : device(on), stream{on} {}

    Turn take_turn() { return Turn(lock); }

    Turn take_turn(const Stream &on) {
        Turn turn = take_turn();
        move_to(on);
        return turn;
    }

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

    const int device;
    Stream stream; /* has the latest work, and changes only during a turn */

  private:
    ObjectLock lock;
};

#endif
