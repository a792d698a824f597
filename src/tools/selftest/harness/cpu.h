/* Runs subjects on CPU threads. */
#ifndef HARNESS_CPU_H
#define HARNESS_CPU_H

#include "scenarios.h"

#ifdef __cplusplus
extern "C" {
#endif

struct subject {
    const char *name;
    void (*call)(void *cell, struct step *);
};

/* All runners share one team of threads, which lasts until the process ends. */
struct runner cpu_runner(const struct subject *subject);

#ifdef __cplusplus
}
#endif

#endif
