#include "module.h"

#include "runtime/cuda/launch.h"

satom_status gpu_load_module(satom_stream *stream, const gpu_image *image,
                             struct gpu_module *module) {
    module->stream = stream;
    return IN_CONTEXT(stream->device, satom_load_image(stream->device, image, &module->handle));
}

static satom_status find_kernel(void *module, const char *name, void **kernel) {
    const int result = satom_driver.cuModuleGetFunction(kernel, module, name);
    if (result == SATOM_CUDA_ERROR_NOT_FOUND)
        return FAIL(SATOM_UNAVAILABLE, "the kernels were compiled without %s", name);
    return satom_driver_check(result, "cuModuleGetFunction");
}

satom_status gpu_find_kernel(const struct gpu_module *module, const char *name, void **kernel) {
    return IN_CONTEXT(module->stream->device, find_kernel(module->handle, name, kernel));
}

satom_status gpu_kernel_sm(const struct gpu_module *module, void *kernel, int *sm) {
    return IN_CONTEXT(module->stream->device,
                      CUDA(cuFuncGetAttribute, sm, SATOM_CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel));
}

satom_status gpu_launch(satom_stream *stream, void *kernel, unsigned blocks, unsigned threads,
                        unsigned shared_bytes, void *parameter) {
    return IN_CONTEXT(stream->device, CUDA(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1,
                                           shared_bytes, stream->native, &parameter, NULL));
}
