#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, TEXT_BYTES = 1 << 22 };

void check(cl_int status, const char *call) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s gave %d\n", call, status);
    exit(1);
}

static cl_device_id first_device(const char *platform) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    CHECK(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; ++i) {
        char name[256];
        cl_device_id device;
        CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strstr(name, platform)) {
            CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
            return device;
        }
    }
    fprintf(stderr, "no OpenCL platform is named %s\n", platform);
    exit(1);
}

struct program build_program(const char *platform, const char *options, const char *path) {
    static char text[TEXT_BYTES];
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    const size_t length = fread(text, 1, sizeof text, file);
    fclose(file);

    cl_device_id device = first_device(platform);
    struct program program;
    cl_int status;
    program.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    program.queue = clCreateCommandQueue(program.context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    program.code =
        clCreateProgramWithSource(program.context, 1, &(const char *){text}, &length, &status);
    check(status, "clCreateProgramWithSource");
    status = clBuildProgram(program.code, 1, &device, options, NULL, NULL);
    CHECK(
        clGetProgramBuildInfo(program.code, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
    fputs(text, stderr);
    check(status, "clBuildProgram");
    return program;
}

cl_kernel kernel_named(struct program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program.code, name, &status);
    check(status, name);
    return kernel;
}

cl_mem new_buffer(struct program program, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(program.context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

void write_buffer(struct program program, cl_mem buffer, const void *from, size_t bytes) {
    CHECK(clEnqueueWriteBuffer(program.queue, buffer, CL_FALSE, 0, bytes, from, 0, NULL, NULL));
}

void read_buffer(struct program program, cl_mem buffer, void *to, size_t bytes) {
    CHECK(clEnqueueReadBuffer(program.queue, buffer, CL_TRUE, 0, bytes, to, 0, NULL, NULL));
}

void launch(struct program program, cl_kernel kernel, size_t items, size_t group_items) {
    CHECK(clEnqueueNDRangeKernel(program.queue, kernel, 1, NULL, &items, &group_items, 0, NULL,
                                 NULL));
}
