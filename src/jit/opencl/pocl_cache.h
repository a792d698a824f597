/* PoCL's own cache of compiled code, which is apart from satom's. */
#ifndef SATOM_JIT_OPENCL_POCL_CACHE_H
#define SATOM_JIT_OPENCL_POCL_CACHE_H

/* Gives PoCL a folder that it can use, unless it has one. It must not have started yet. */
void satom_choose_pocl_cache(void);

/* Removes the files that a crash or a full disk left incomplete. PoCL would load them unchecked,
 * and makes missing ones again. */
void satom_repair_pocl_cache(void);

#endif
