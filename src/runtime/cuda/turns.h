/* Orders a call after those whose writes to the same memory are still queued on a GPU. On that GPU
 * the later stream waits, for an event. For any other device the host does. */
#ifndef SATOM_RUNTIME_CUDA_TURNS_H
#define SATOM_RUNTIME_CUDA_TURNS_H

#include "runtime/device.h"

typedef struct queued_write queued_write;

/* Makes the stream's next work follow all that was queued to write any of these bytes. Until the
 * write ends, no other thread may begin one that overlaps it. Gives null for no bytes, and on the
 * CPU. */
satom_status satom_begin_gpu_write(const satom_stream *stream, const void *target, uint64_t bytes,
                                   queued_write **begun);

/* Follows the write's last launch. `write` may be null. It passes a failure on. */
satom_status satom_end_gpu_write(const satom_stream *stream, queued_write *write,
                                 satom_status status);

#endif
