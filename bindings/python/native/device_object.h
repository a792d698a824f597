/* The base of the map and the sketch, which serve one thread and one stream at a time. */
#ifndef SATOM_PYTHON_DEVICE_OBJECT_H
#define SATOM_PYTHON_DEVICE_OBJECT_H

#include "streams.h"

class DeviceObject {
  protected:
    using Lock = std::unique_lock<ObjectMutex>;

    explicit DeviceObject(int on) : device(on), stream{on} {}

    Lock lock() { return Lock(mutex); }

    /* Holds neither while it waits, as the other's holder may want it: for a merge the other way
     * round, or in a signal handler. */
    std::scoped_lock<ObjectMutex, ObjectMutex> lock_with(DeviceObject &other) {
        return std::scoped_lock(mutex, other.mutex);
    }

    /* Also moves the object to that stream. */
    Lock lock(const Stream &on) {
        Lock held = lock();
        move_to(on);
        return held;
    }

    /* Waits for the object's earlier work, if that was on another stream. */
    void move_to(const Stream &next) {
        if (next.identity() == stream.identity())
            return;
        run(stream, satom_stream_wait);
        stream = next;
    }

    /* For a destructor, which has nobody to tell of a failure. */
    template <typename Object>
    void destroy(satom_status (*function)(satom_stream *, Object *), Object *object) const {
        attempt(stream, [&](StreamContext &context) { return function(context.stream, object); });
    }

    const int device;
    Stream stream; /* has the latest work, and changes only under the lock */

  private:
    ObjectMutex mutex;
};

#endif
