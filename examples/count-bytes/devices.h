/* The two places where the bytes can be counted. */
#ifndef DEVICES_H
#define DEVICES_H

#include "count.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A piece of the file, small enough for a group's 32-bit bins. */
enum { PIECE_BYTES = 64 << 20 };

struct tally {
    satom_u64 totals[BYTE_VALUES];
    double seconds; /* spent counting, without reading and copying */
};

struct device {
    char name[300];
    /* Adds one piece to the tally. Gives NULL, or what went wrong. */
    const char *(*count)(struct tally *tally, const unsigned char *bytes, size_t size);
};

void open_cpu(struct device *device);

/* Gives NULL, or the reason why no GPU can be used. */
const char *open_gpu(struct device *device);

#ifdef __cplusplus
}
#endif

#endif
