/* The part of OpenCL that satom uses, loaded at run time. It is declared here so that the library
 * builds without OpenCL's headers. Handles are plain pointers. */
#ifndef SATOM_JIT_OPENCL_RUNTIME_H
#define SATOM_JIT_OPENCL_RUNTIME_H

#include "jit/text.h"

/* The values of cl.h's constants of the same names, less the prefix. */
enum {
    SATOM_CL_OUT_OF_RESOURCES = -5,
    SATOM_CL_OUT_OF_HOST_MEMORY = -6,
    SATOM_CL_COMPILE_PROGRAM_FAILURE = -15,
    SATOM_CL_LINK_PROGRAM_FAILURE = -17,
    SATOM_CL_INVALID_BUILD_OPTIONS = -43,
    SATOM_CL_INVALID_WORK_GROUP_SIZE = -54,
    SATOM_CL_INVALID_COMPILER_OPTIONS = -66,
    SATOM_CL_INVALID_LINKER_OPTIONS = -67,
    SATOM_CL_COMPLETE = 0,
    SATOM_CL_QUEUED = 3,
    SATOM_CL_DEVICE_TYPE_CPU = 2,
    SATOM_CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    SATOM_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    SATOM_CL_DEVICE_NAME = 0x102b,
    SATOM_CL_DRIVER_VERSION = 0x102d,
    SATOM_CL_DEVICE_VERSION = 0x102f,
    SATOM_CL_DEVICE_SVM_CAPABILITIES = 0x1053,
    SATOM_CL_DEVICE_SVM_FINE_GRAIN_BUFFER = 2,
    SATOM_CL_DEVICE_SVM_FINE_GRAIN_SYSTEM = 4,
    SATOM_CL_PLATFORM_VERSION = 0x0901,
    SATOM_CL_PLATFORM_NAME = 0x0902,
    SATOM_CL_PROGRAM_BINARY_SIZES = 0x1165,
    SATOM_CL_PROGRAM_BINARIES = 0x1166,
    SATOM_CL_PROGRAM_BUILD_LOG = 0x1183,
    SATOM_CL_KERNEL_NUM_ARGS = 0x1191,
    SATOM_CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196,
    SATOM_CL_KERNEL_ARG_TYPE_NAME = 0x1198,
    SATOM_CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199,
    SATOM_CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119c,
    SATOM_CL_KERNEL_ARG_ADDRESS_PRIVATE = 0x119e,
    SATOM_CL_KERNEL_ARG_TYPE_CONST = 1,
    SATOM_CL_KERNEL_WORK_GROUP_SIZE = 0x11b0,
    SATOM_CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11b1,
    SATOM_CL_KERNEL_LOCAL_MEM_SIZE = 0x11b2,
    SATOM_CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11d3
};

/* A worker of PoCL keeps a whole block's local variables on its stack. The rest is for the values
 * that its compiler spills. */
enum { POCL_LOCAL_BYTES = 64 << 20, POCL_STACK_BYTES = 2 * POCL_LOCAL_BYTES };

/* clang-format off */
#define OPENCL_QUERY unsigned what, size_t capacity, void *value, size_t *bytes
#define OPENCL_CALLBACK void (*callback)(void), void *callback_data
#define OPENCL_FUNCTIONS(X)                                                                       \
    X(int, clGetPlatformIDs, unsigned capacity, void **platforms, unsigned *count)                \
    X(int, clGetPlatformInfo, void *platform, OPENCL_QUERY)                                       \
    X(int, clGetDeviceIDs, void *platform, uint64_t type, unsigned capacity, void **devices,      \
      unsigned *count)                                                                            \
    X(int, clGetDeviceInfo, void *device, OPENCL_QUERY)                                           \
    X(void *, clCreateContext, const intptr_t *properties, unsigned device_count,                 \
      void *const *devices, OPENCL_CALLBACK, int *error)                                          \
    X(void *, clCreateCommandQueue, void *context, void *device, uint64_t properties, int *error) \
    X(int, clReleaseCommandQueue, void *queue)                                                    \
    X(void *, clCreateProgramWithSource, void *context, unsigned count,                           \
      const char *const *strings, const size_t *lengths, int *error)                              \
    X(void *, clCreateProgramWithBinary, void *context, unsigned device_count,                    \
      void *const *devices, const size_t *lengths, char *const *binaries, int *statuses,          \
      int *error)                                                                                 \
    X(int, clCompileProgram, void *program, unsigned device_count, void *const *devices,          \
      const char *options, unsigned header_count, void *const *headers,                           \
      const char *const *header_names, OPENCL_CALLBACK)                                           \
    X(void *, clLinkProgram, void *context, unsigned device_count, void *const *devices,          \
      const char *options, unsigned program_count, void *const *programs, OPENCL_CALLBACK,        \
      int *error)                                                                                 \
    X(int, clBuildProgram, void *program, unsigned device_count, void *const *devices,            \
      const char *options, OPENCL_CALLBACK)                                                       \
    X(int, clGetProgramInfo, void *program, OPENCL_QUERY)                                         \
    X(int, clGetProgramBuildInfo, void *program, void *device, OPENCL_QUERY)                      \
    X(int, clReleaseProgram, void *program)                                                       \
    X(void *, clCreateKernel, void *program, const char *name, int *error)                        \
    X(int, clGetKernelInfo, void *kernel, OPENCL_QUERY)                                           \
    X(int, clGetKernelArgInfo, void *kernel, unsigned index, OPENCL_QUERY)                        \
    X(int, clGetKernelWorkGroupInfo, void *kernel, void *device, OPENCL_QUERY)                    \
    X(int, clSetKernelArg, void *kernel, unsigned index, size_t bytes, const void *value)         \
    X(int, clSetKernelArgSVMPointer, void *kernel, unsigned index, const void *pointer)           \
    X(int, clReleaseKernel, void *kernel)                                                         \
    X(int, clEnqueueNDRangeKernel, void *queue, void *kernel, unsigned axes,                      \
      const size_t *offset, const size_t *global, const size_t *local, unsigned event_count,      \
      void *const *events, void **event)                                                          \
    X(int, clEnqueueMarkerWithWaitList, void *queue, unsigned event_count, void *const *events,   \
      void **event)                                                                               \
    X(int, clGetEventInfo, void *event, OPENCL_QUERY)                                             \
    X(int, clReleaseEvent, void *event)                                                           \
    X(int, clFinish, void *queue)
/* clang-format on */

#define OPENCL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct opencl_runtime {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
    void *device;
    void *context;
    void **headers; /* the built-in ones, as programs */
    char *identity;
    const char *language; /* for -cl-std */
    bool is_pocl;
    bool copies_after_barriers; /* what follows each that stands in a branch */
} opencl_runtime;

/* Usable once satom_opencl_load has succeeded. */
extern opencl_runtime satom_opencl;

/* Starts the first OpenCL runtime whose CPU device takes any pointer, unless that has been done. */
satom_status satom_opencl_load(void);

/* Fails in the child of a process that had started the runtime, whose threads it lacks. */
satom_status satom_opencl_check_process(void);

/* Turns a cl_int into a status and a message. */
satom_status satom_opencl_check(int result, const char *call);

#define OPENCL(name, ...) satom_opencl_check(satom_opencl.name(__VA_ARGS__), #name)

/* Reads one of the values of a fixed size that a clGet...Info function knows. */
#define OPENCL_GET(name, value, ...) OPENCL(name, __VA_ARGS__, sizeof *(value), value, NULL)

#endif
