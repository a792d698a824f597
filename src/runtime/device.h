/* Devices and streams as the library's own code sees them. */
#ifndef SATOM_RUNTIME_DEVICE_H
#define SATOM_RUNTIME_DEVICE_H

#include "driver.h"
#include "lock.h"

#include <pthread.h>
#include <stdbool.h>

/* A module or a kernel, under the address of its image or name. */
typedef struct loaded_code {
    const void *key;
    void *handle;
    struct loaded_code *next;
} loaded_code;

struct satom_device {
    satom_device_info info;
    char name[16];
    char model[128];

    /* The rest is for a GPU. */
    int handle;
    int reads_pageable_memory;
    blocking_lock lock; /* guards what follows */
    void *context;      /* made on first use, with the pool */
    void *pool;
    loaded_code *code;
};

struct satom_stream {
    satom_device *device;
    void *native;
    bool owns_native;
    int threads;
    satom_interrupt_check *interrupt_check;
    void *interrupt_context;
    uint64_t scratch_limit;
    struct fault_record *fault; /* in a GPU's memory */
    blocking_lock wait_lock;    /* held from reading `fault` to queueing its clearing */
};

static inline bool is_gpu(const satom_device *device) {
    return device->info.cuda_ordinal >= 0;
}

static inline bool on_gpu(const satom_stream *stream) {
    return is_gpu(stream->device);
}

/* Makes a GPU's primary context current. */
satom_status satom_device_enter(satom_device *device);

/* Restores the caller's context, and passes the status on. */
satom_status satom_device_leave(satom_status status);

/* Evaluates a call with the GPU's context current. */
#define IN_CONTEXT(device, call)                                                                   \
    (satom_device_enter(device) == SATOM_OK ? satom_device_leave(call) : SATOM_DEVICE_ERROR)

/* Memory that may be used on the stream from now until it is released there. */
satom_status satom_stream_alloc(satom_stream *stream, uint64_t bytes, void **memory);
void satom_stream_free(satom_stream *stream, void *memory);

/* The same, within the stream's scratch limit. */
satom_status satom_scratch_alloc(satom_stream *stream, uint64_t bytes, void **memory);

#endif
