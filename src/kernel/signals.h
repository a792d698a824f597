/* PoCL and its LLVM take over a dozen signals when they start. That would cost Python its Ctrl-C,
 * and end a Lisp or Java process at its next garbage collection. */
#ifndef SATOM_KERNEL_SIGNALS_H
#define SATOM_KERNEL_SIGNALS_H

#include "runtime/status.h"

/* Calls `start`, and then gives the process its handlers back. The threads that it starts take no
 * signal that is meant for the process. One thread may call at a time. */
satom_status satom_keeping_signals(satom_status (*start)(void));

#endif
