/* Both compilers change the process's signal handlers. That would cost Python its Ctrl-C, and end a
 * Lisp or Java process at its next garbage collection. */
#ifndef SATOM_JIT_SIGNALS_H
#define SATOM_JIT_SIGNALS_H

#include "runtime/status.h"

#include <signal.h>

/* NVRTC borrows a few signals while it compiles, and returns their handlers without their flags and
 * masks. Between these two calls, which threads may overlap, this thread holds those signals back.
 */
sigset_t satom_lend_signals(void);
void satom_reclaim_signals(const sigset_t *mask);

/* Calls `work` on a thread where sigaction fails, and waits for it. Where the system cannot make
 * such a thread, `work` runs all the same. */
void satom_with_handlers_frozen(void (*work)(void *), void *context);

/* PoCL takes a dozen for good when it starts. Calls `start`, and then gives the process its
 * handlers back. The threads that it starts take no signal that is meant for the process. One
 * thread may call at a time. */
satom_status satom_keeping_signals(satom_status (*start)(void));

#endif
