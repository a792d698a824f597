/* An OpenCL platform whose CPU device has memory of its own. It can
 * only be asked about. It has a GPU too, which makes the loader list it first. */
#include "jit/opencl/runtime.h"

#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { PLATFORM_EXTENSIONS = 0x0904, COARSE_GRAIN_BUFFER = 1 };

static int answer(const void *fact, size_t fact_bytes, size_t capacity, void *value,
                  size_t *bytes) {
    if (value)
        memcpy(value, fact, fact_bytes < capacity ? fact_bytes : capacity);
    if (bytes)
        *bytes = fact_bytes;
    return 0;
}

static int platform_info(void *platform, OPENCL_QUERY) {
    (void)platform;
    const char *fact = what == PLATFORM_EXTENSIONS         ? "cl_khr_icd"
                       : what == SATOM_CL_PLATFORM_VERSION ? "OpenCL 3.0 fake"
                                                           : "Fake";
    return answer(fact, strlen(fact) + 1, capacity, value, bytes);
}

static int device_info(void *device, OPENCL_QUERY) {
    (void)device;
    const uint64_t fact = what == SATOM_CL_DEVICE_SVM_CAPABILITIES
                              ? COARSE_GRAIN_BUFFER | SATOM_CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                              : 0;
    return answer(&fact, sizeof fact, capacity, value, bytes);
}

static int list(unsigned capacity, void **handles, unsigned *count);

static int list_devices(void *platform, uint64_t type, unsigned capacity, void **devices,
                        unsigned *count) {
    (void)platform, (void)type;
    return list(capacity, devices, count);
}

/* A handle points to a pointer to the loader's table, of which these are the first entries. */
typedef void (*entry)(void);
static const entry table[256] = {(entry)list, (entry)platform_info, (entry)list_devices,
                                 (entry)device_info};
static const entry *handle = table;

static int list(unsigned capacity, void **handles, unsigned *count) {
    if (capacity)
        *handles = (void *)&handle;
    if (count)
        *count = 1;
    return 0;
}

EXPORT entry clGetExtensionFunctionAddress(const char *name);
entry clGetExtensionFunctionAddress(const char *name) {
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (entry)list
           : strcmp(name, "clGetPlatformInfo") == 0    ? (entry)platform_info
                                                       : NULL;
}
