/* Orders a call after those whose writes to the same memory are still queued on a GPU. On that GPU
 * the later stream waits, for an event. For any other device the host does. */
#ifndef SATOM_RUNTIME_CUDA_TURNS_H
#define SATOM_RUNTIME_CUDA_TURNS_H

#include "runtime/device.h"

typedef struct queued_write queued_write;

/* Comes before any device writes these bytes, as managed and host memory can be the target of
 * several. The thread must not have entered a GPU. */
void satom_wait_for_other_gpus(const satom_device *device, const void *target, uint64_t bytes);

/* Makes the stream's next work follow all that its GPU has queued to write any of these bytes.
 * Until the write ends, that GPU's context must be current, and no other thread may begin a write
 * that overlaps it. Gives null for no bytes. */
satom_status satom_begin_gpu_write(const satom_stream *stream, const void *target, uint64_t bytes,
                                   queued_write **begun);

/* Follows the write's last launch. `write` may be null. It passes a failure on. */
satom_status satom_end_gpu_write(const satom_stream *stream, queued_write *write,
                                 satom_status status);

#endif
