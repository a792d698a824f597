/* What the caller's pointers mean to a GPU. Its context must be current. */
#ifndef SATOM_RUNTIME_CUDA_POINTERS_H
#define SATOM_RUNTIME_CUDA_POINTERS_H

#include "runtime/device.h"

/* Whether it is host memory that the driver knows nothing of. */
bool satom_is_pageable(const satom_stream *stream, const void *pointer);

/* Atomics of device scope do not hold in another GPU's memory, so only a caller's kernel, which
 * chooses its scopes, may use that of a peer. */
typedef enum reach { OWN_MEMORY, PEER_MEMORY_TOO } reach;

/* Accepts a pointer that a kernel can use as it is. The message starts with `subject`, which is a
 * format for the arguments after it. */
__attribute__((format(printf, 4, 5))) satom_status satom_check_reach(const satom_stream *stream,
                                                                     const void *pointer,
                                                                     reach allowed,
                                                                     const char *subject, ...);

#endif
