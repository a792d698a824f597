/* NVRTC, loaded at run time. CUDA 12's and 13's may be loaded side by side. */
#ifndef SATOM_JIT_CUDA_NVRTC_H
#define SATOM_JIT_CUDA_NVRTC_H

#include "jit/text.h"

#include <limits.h>

/* The values of nvrtc.h's constants of the same names, less the prefix. */
enum {
    SATOM_NVRTC_ERROR_OUT_OF_MEMORY = 1,
    SATOM_NVRTC_ERROR_INVALID_OPTION = 5,
    SATOM_NVRTC_ERROR_COMPILATION = 6
};

/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                        \
    X(int, nvrtcVersion, int *major, int *minor)                                                  \
    X(int, nvrtcGetNumSupportedArchs, int *count)                                                 \
    X(int, nvrtcGetSupportedArchs, int *sms)                                                      \
    X(const char *, nvrtcGetErrorString, int result)                                              \
    X(int, nvrtcCreateProgram, void **program, const char *source, const char *name,              \
      int header_count, const char *const *header_texts, const char *const *header_names)         \
    X(int, nvrtcDestroyProgram, void **program)                                                   \
    X(int, nvrtcAddNameExpression, void *program, const char *expression)                         \
    X(int, nvrtcGetLoweredName, void *program, const char *expression, const char **name)         \
    X(int, nvrtcCompileProgram, void *program, int option_count, const char *const *options)      \
    X(int, nvrtcGetProgramLogSize, void *program, size_t *bytes)                                  \
    X(int, nvrtcGetProgramLog, void *program, char *log)                                          \
    X(int, nvrtcGetCUBINSize, void *program, size_t *bytes)                                       \
    X(int, nvrtcGetCUBIN, void *program, char *cubin)                                             \
    X(int, nvrtcGetPTXSize, void *program, size_t *bytes)                                         \
    X(int, nvrtcGetPTX, void *program, char *ptx)
/* clang-format on */

enum { MAX_NVRTC_TARGETS = 128, FIRST_WITH_MINIMAL = 12040, FIRST_WITH_OWN_CACHE = 12090 };

#define NVRTC_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct nvrtc {
    NVRTC_FUNCTIONS(NVRTC_MEMBER)
    int version; /* as the driver counts: 12090 for 12.9 */
    int sms[MAX_NVRTC_TARGETS];
    int sm_count;
    char identity[96];
    char headers[PATH_MAX]; /* the folder of <cuda_fp16.h> and the like; empty if there is none */
    bool is_warm;           /* only satom_nvrtc_warm_up uses it */
} nvrtc;

/* For "%d.%d". */
#define VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

/* Finds an NVRTC that can compile for the sm, and if there is a choice, one whose code a driver of
 * that version loads. A `driver` of 0 is none. A search that fails is made again the next time. */
satom_status satom_nvrtc_find(int sm, int driver, const nvrtc **found);

/* During its first compilation, NVRTC makes SIGINT and SIGTERM end the process. This gets that over
 * with on an empty source, where it cannot change a handler. */
void satom_nvrtc_warm_up(const nvrtc *compiler);

/* The newest target that NVRTC knows and that is not above `sm`; 0 if there is none. */
int satom_nvrtc_target(const nvrtc *compiler, int sm);

#endif
