/* What the examples share. They end at the first call that fails. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <satom/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(satom_status status) {
    if (status != SATOM_OK) {
        fprintf(stderr, "%s\n", satom_error_message());
        exit(1);
    }
}

/* A stream on the device that the first argument names, or on the CPU. */
static inline satom_stream *open_stream(int argc, char **argv) {
    satom_device *device;
    satom_stream *stream;
    check(satom_device_open(argc > 1 ? argv[1] : "cpu", &device));
    check(satom_stream_create(device, &stream));
    return stream;
}

/* A new buffer on the stream's device, with a copy of the bytes. */
static inline void *upload(satom_stream *stream, const void *bytes, size_t size) {
    void *buffer;
    check(satom_buffer_alloc(satom_stream_device(stream), size, &buffer));
    check(satom_copy(stream, buffer, bytes, size));
    return buffer;
}

static inline void release(satom_stream *stream, const void *buffer) {
    check(satom_buffer_free(satom_stream_device(stream), (void *)buffer));
}

#endif
