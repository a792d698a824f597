#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

cuda_driver satom_driver;

/* Empty if the driver is ready. */
static char load_failure[384];

#define CUDA_SYMBOL(name, suffix, ...) {#name suffix, (void *)&satom_driver.name},
static const struct {
    const char *name;
    void *slot;
} symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};

static satom_status load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(SATOM_UNAVAILABLE, "the NVIDIA driver is not installed (%s)", dlerror());
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; ++i) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return FAIL(SATOM_UNAVAILABLE, "the NVIDIA driver is too old: it lacks %s",
                        symbols[i].name);
        memcpy(symbols[i].slot, (const void *)&function, sizeof function);
    }
    return satom_driver_check(satom_driver.cuInit(0), "starting the NVIDIA driver");
}

static void load_and_remember(void) {
    if (load() != SATOM_OK)
        snprintf(load_failure, sizeof load_failure, "%s", satom_error_message());
}

satom_status satom_driver_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_and_remember);
    return *load_failure ? FAIL(SATOM_UNAVAILABLE, "no GPU can be used: %s", load_failure)
                         : SATOM_OK;
}

satom_status satom_driver_check(int result, const char *call) {
    if (result == 0)
        return SATOM_OK;
    const char *name = NULL, *text = NULL;
    satom_driver.cuGetErrorName(result, &name);
    satom_driver.cuGetErrorString(result, &text);
    return FAIL(result == SATOM_CUDA_ERROR_OUT_OF_MEMORY ? SATOM_OUT_OF_MEMORY : SATOM_DEVICE_ERROR,
                "%s failed: %s (%s, %d)", call, text ? text : "unknown error",
                name ? name : "CUresult", result);
}

bool satom_driver_maps(const void *address) {
    uint64_t seen_as;
    return satom_driver.cuPointerGetAttribute(&seen_as, SATOM_CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                              address) == 0;
}
