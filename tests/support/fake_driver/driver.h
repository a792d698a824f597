/* A libcuda.so.1 whose small GPUs run no kernel, but keep the rules of cuda.h for contexts, memory,
 * streams and capture. It shows what libsatom does on hardware and drivers that the tests cannot
 * have. Variables that start with FAKE_ change its answers. Where cuda.h leaves the behaviour
 * undefined, it aborts. */
#ifndef SATOM_TESTS_FAKE_DRIVER_H
#define SATOM_TESTS_FAKE_DRIVER_H

#include "runtime/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define DRIVER __attribute__((visibility("default"))) int

enum {
    INVALID_VALUE = 1,
    INVALID_CONTEXT = 201,
    CONTEXT_IS_DESTROYED = 709,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_ISOLATION = 905,
    CAPTURED_EVENT = 907
};

/* Returns from the calling function unless the result is 0. */
#define PASS(call)                                                                                 \
    do {                                                                                           \
        const int result = (call);                                                                 \
        if (result != 0)                                                                           \
            return result;                                                                         \
    } while (0)

/* Holds the driver's one lock until the end of the block. */
#define LOCKED __attribute__((cleanup(unlock), unused)) const int locked = lock()
int lock(void);
void unlock(const int *locked);
void sleep_unlocked(long nanoseconds);

int setting(const char *name, int usual);
void trace(const char *event);

static inline void expect(bool holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "undefined behaviour: %s\n", otherwise);
        abort();
    }
}

/* The start of each object. They are never freed, so that any later use shows. */
typedef struct handle {
    int gpu;
    unsigned long long context_id;
    bool is_destroyed;
    struct handle *next;
} handle;

void *new_handle(size_t bytes);
void check_handle(const void *object);

/* -1 without a context. */
int current_gpu(void);

/* What a stream does at once, or a graph at each launch: a kernel, a copy or a fill. */
typedef struct work {
    const handle *module;
    void *to;
    const void *from;
    int byte;
    size_t bytes;
} work;

int submit(void *stream, work what);
bool is_captured(void *stream);
bool would_join_capture(void *stream);
void wait_for_all_streams(void);

/* These give an error, and invalidate the captures, if there are any that they conflict with. */
int unsafe_call(void);
int forbidden_call(void);

void free_memory_of(int gpu);
bool is_freed(const void *address);

#endif
