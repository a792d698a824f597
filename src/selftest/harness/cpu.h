/* What a file of subjects gives to the CPU runner. */
#ifndef HARNESS_CPU_H
#define HARNESS_CPU_H

#include "job.h"

#ifdef __cplusplus
extern "C" {
#endif

struct subject {
    const char *name;
    void (*call)(void *cell, struct step *);
};

/* Ends with a null name. */
extern const struct subject subjects[];

#ifdef __cplusplus
}
#endif

#endif
