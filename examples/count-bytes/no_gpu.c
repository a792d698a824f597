#include "devices.h"

const char *open_gpu(struct device *device) {
    (void)device;
    return "this build was made without nvcc";
}
