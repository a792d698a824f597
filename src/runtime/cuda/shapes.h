/* What a launch and its kernel must agree on. */
#ifndef SATOM_RUNTIME_CUDA_SHAPES_H
#define SATOM_RUNTIME_CUDA_SHAPES_H

#include <stdint.h>

enum {
    /* One large block to a multiprocessor shares one large table. Every GPU allows this size. */
    BLOCK_THREADS = 1024,
    /* A block reads a span a tile at a time, each thread taking this many 16-byte vectors. */
    TILE_VECTORS = 4,
    TILE_BYTES = BLOCK_THREADS * TILE_VECTORS * 16
};

/* Part of an array, short enough for 32-bit positions and counters. */
typedef struct span {
    const void *data;
    uint32_t count;
} span;

#define MAX_SPAN (UINT32_C(1) << 31)

#endif
