/* PoCL and LLVM end the process when they cannot have memory or a thread. So what they will need is
 * first taken and given back, which meets every kind of limit as they would. */
#ifndef SATOM_JIT_OPENCL_ROOM_H
#define SATOM_JIT_OPENCL_ROOM_H

#include "jit/text.h"

satom_status satom_check_room_to_start(void);
satom_status satom_check_room_to_compile(void);
/* For making machine code of what has been compiled. */
satom_status satom_check_room_to_load(void);

#endif
