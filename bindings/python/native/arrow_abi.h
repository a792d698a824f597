/* The structs of Arrow's C data, stream and device interfaces, whose layout Arrow has frozen. */
#ifndef SATOM_PYTHON_ARROW_ABI_H
#define SATOM_PYTHON_ARROW_ABI_H

#include <cstdint>

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    ArrowSchema **children, *dictionary;
    void (*release)(ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    ArrowArray **children, *dictionary;
    void (*release)(ArrowArray *);
    void *private_data;
};

struct ArrowDeviceArray {
    ArrowArray array;
    int64_t device_id;
    int32_t device_type; /* numbered as in DLPack */
    void *sync_event;
    int64_t reserved[3];
};

struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream *, ArrowSchema *);
    int (*get_next)(ArrowArrayStream *, ArrowArray *);
    const char *(*get_last_error)(ArrowArrayStream *);
    void (*release)(ArrowArrayStream *);
    void *private_data;
};

struct ArrowDeviceArrayStream {
    int32_t device_type;
    int (*get_schema)(ArrowDeviceArrayStream *, ArrowSchema *);
    int (*get_next)(ArrowDeviceArrayStream *, ArrowDeviceArray *);
    const char *(*get_last_error)(ArrowDeviceArrayStream *);
    void (*release)(ArrowDeviceArrayStream *);
    void *private_data;
};

#endif
