#include "driver.h"
#include "runtime/symbols.h"
#include "runtime/traps.h"

#include <pthread.h>
#include <stdio.h>

cuda_driver satom_driver;

/* Empty if the driver is ready. */
static char load_failure[384];

#define CUDA_SYMBOL(name, suffix, ...) {#name suffix, offsetof(cuda_driver, name)},
static const symbol symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};

static satom_status load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(SATOM_UNAVAILABLE, "the NVIDIA driver is not installed (%s)", dlerror());
    const char *missing =
        bind_symbols(library, symbols, sizeof symbols / sizeof *symbols, &satom_driver);
    if (missing)
        return FAIL(SATOM_UNAVAILABLE, "the NVIDIA driver is too old: it lacks %s", missing);
    return satom_driver_check(satom_driver.cuInit(0), "starting the NVIDIA driver");
}

static void load_and_remember(void) {
    const fenv_t callers = mask_traps();
    if (load() != SATOM_OK)
        snprintf(load_failure, sizeof load_failure, "%s", satom_error_message());
    restore_traps(&callers);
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
