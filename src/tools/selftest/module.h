/* The self-test's kernels, each launched in a shape of its own. */
#ifndef SELFTEST_MODULE_H
#define SELFTEST_MODULE_H

#include <satom/runtime.h>

#include <stdbool.h>

struct gpu_image;

/* It stays loaded until the process ends. */
struct gpu_module {
    satom_stream *stream;
    void *handle;
};

satom_status gpu_load_module(satom_stream *stream, const struct gpu_image *image,
                             struct gpu_module *module);

/* Gives SATOM_UNAVAILABLE if the module was compiled without that kernel. */
satom_status gpu_find_kernel(const struct gpu_module *module, const char *name, void **kernel);

/* The target that the kernel was compiled for, which may be older than the GPU. */
satom_status gpu_kernel_sm(const struct gpu_module *module, void *kernel, int *sm);

/* Queues a kernel that has one parameter. */
satom_status gpu_launch(satom_stream *stream, void *kernel, unsigned blocks, unsigned threads,
                        unsigned shared_bytes, void *parameter);

#endif
