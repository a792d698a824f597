/* Refuses a launch in which only some threads of a block can reach a barrier. A GPU does not wait
 * for a thread that has returned, but OpenCL runtimes send all threads down one thread's path.
 *
 * `if (i >= n) return;` is right when n is a multiple of the block, so only a launch can be judged.
 * The branches that follow from its shape and its integer arguments are worked out for each thread.
 * A launch is refused only if threads part whichever way the other branches go. */
#ifndef SATOM_JIT_OPENCL_BARRIERS_H
#define SATOM_JIT_OPENCL_BARRIERS_H

#include "jit/definition.h"

typedef struct flow flow;

/* Gives null if no launch needs the check. */
flow *satom_read_flow(const binary *compiled);
void satom_flow_destroy(flow *kernel);

satom_status satom_check_barriers(const definition *kernel, const satom_launch_shape *shape,
                                  const satom_argument *arguments);

#endif
