/* The places where the bytes can be counted, and the ways. */
#ifndef DEVICES_H
#define DEVICES_H

#include "count.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A piece of the input, small enough for a group's 32-bit bins. */
enum { PIECE_BYTES = 64 << 20 };

enum method {
    LIBRARY,    /* satom_histogram */
    SCOPED,     /* the header's atomics, as in count.h */
    PLAIN_LOOP, /* the platform's own atomic add on the totals, for each byte */
    METHODS
};

struct tally {
    satom_u64 totals[BYTE_VALUES];
    double seconds; /* spent counting, without reading and copying */
};

struct device {
    const char *name; /* as libsatom knows it */
    char description[256];
    size_t enough_to_time; /* in bytes, up to a piece */
    /* Adds one piece to the tally, by SCOPED or PLAIN_LOOP. Gives NULL, or what went wrong. */
    const char *(*count)(struct tally *tally, enum method method, const unsigned char *bytes,
                         size_t size);
};

/* Fills the tally. Gives NULL, or what went wrong. */
const char *count_with_library(const char *device_name, struct tally *tally,
                               const unsigned char *bytes, size_t size);

void open_cpu(struct device *device);

/* Gives NULL, or the reason why no GPU can be used. */
const char *open_gpu(struct device *device);

#ifdef __cplusplus
}
#endif

#endif
