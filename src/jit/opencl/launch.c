/* Loads and launches kernels on the CPU. */
#include "barriers.h"
#include "compile.h"
#include "room.h"
#include "runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A kernel object holds its arguments until it is queued. */
static blocking_lock arguments_lock;

static satom_status choose(compile_request *request) {
    TRY(satom_opencl_load());
    TRY(satom_check_room_to_load());
    request->compiler = satom_opencl.identity;
    request->compiler_flags = getenv("POCL_EXTRA_BUILD_FLAGS");
    return SATOM_OK;
}

static void release(definition *kernel) {
    if (kernel->function)
        satom_opencl.clReleaseKernel(kernel->function);
    satom_opencl.clReleaseProgram(kernel->module);
    satom_flow_destroy(kernel->flow);
    kernel->function = kernel->module = NULL;
    kernel->flow = NULL;
}

/* PoCL does not check this at a launch. Any barrier or loop may make it keep the local variables of
 * all a block's threads at once. */
static satom_status fit_pocls_stack(definition *kernel, uint64_t local_bytes) {
    if (local_bytes > POCL_LOCAL_BYTES)
        return FAIL(SATOM_COMPILE_ERROR,
                    "%.128s has %" PRIu64 " bytes of local variables, and the CPU's limit is %d",
                    kernel->name, local_bytes, POCL_LOCAL_BYTES);
    if (local_bytes * kernel->limits.block_threads > POCL_LOCAL_BYTES)
        kernel->limits.block_threads = POCL_LOCAL_BYTES / local_bytes;
    return SATOM_OK;
}

static satom_status link_module(definition *kernel) {
    void *linked = NULL;
    TRY(satom_check_room_to_compile());
    const satom_status status = satom_opencl_link(kernel->module, &linked);
    if (linked) {
        satom_opencl.clReleaseProgram(kernel->module);
        kernel->module = linked;
    }
    return status;
}

static satom_status find_function(definition *kernel) {
    const opencl_runtime *cl = &satom_opencl;
    launch_limits *limits = &kernel->limits;
    uint64_t most_shared_bytes;
    int error;
    const kernel_needs needs = satom_read_needs(&kernel->compiled, kernel->compiled.symbol);
    TRY(satom_opencl_stays_unlinked(&needs)
            ? link_module(kernel)
            : OPENCL(clBuildProgram, kernel->module, 0, NULL, "", NULL, NULL));
    kernel->function = cl->clCreateKernel(kernel->module, kernel->compiled.symbol, &error);
    TRY(satom_opencl_check(error, "clCreateKernel"));
    /* The grid is a GPU's, as far as PoCL can count its blocks. */
    *limits = (launch_limits){.grid = {INT32_MAX, UINT16_MAX, UINT16_MAX}, .blocks = INT32_MAX};
    TRY(OPENCL_GET(clGetDeviceInfo, &limits->block, cl->device,
                   SATOM_CL_DEVICE_MAX_WORK_ITEM_SIZES));
    TRY(OPENCL_GET(clGetDeviceInfo, &most_shared_bytes, cl->device,
                   SATOM_CL_DEVICE_LOCAL_MEM_SIZE));
    TRY(OPENCL_GET(clGetKernelWorkGroupInfo, &limits->block_threads, kernel->function, cl->device,
                   SATOM_CL_KERNEL_WORK_GROUP_SIZE));
    TRY(OPENCL_GET(clGetKernelWorkGroupInfo, &kernel->shared_bytes, kernel->function, cl->device,
                   SATOM_CL_KERNEL_LOCAL_MEM_SIZE));
    /* PoCL 5 and 6 report no shared arrays, and Intel's runtime counts their bytes in 32 bits. */
    if (kernel->shared_bytes == 0 || needs.shared_bytes > UINT32_MAX)
        kernel->shared_bytes = needs.shared_bytes;
    if (cl->is_pocl)
        TRY(fit_pocls_stack(kernel, needs.local_bytes));
    if (kernel->shared_bytes > most_shared_bytes)
        return FAIL(SATOM_COMPILE_ERROR,
                    "%.128s has %" PRIu64
                    " bytes of shared arrays, and the CPU's limit is %" PRIu64,
                    kernel->name, kernel->shared_bytes, most_shared_bytes);
    kernel->flow = satom_read_flow(&kernel->compiled);
    return SATOM_OK;
}

static satom_status load(const compile_request *request, definition *kernel) {
    (void)request;
    const opencl_runtime *cl = &satom_opencl;
    const binary *compiled = &kernel->compiled;
    int error;
    kernel->module = cl->clCreateProgramWithBinary(
        cl->context, 1, &cl->device, &compiled->code_bytes, &compiled->code, NULL, &error);
    TRY(satom_opencl_check(error, "clCreateProgramWithBinary"));
    const satom_status status = find_function(kernel);
    if (status != SATOM_OK)
        release(kernel);
    return status;
}

/* A launch holds its definition until it ends, so there is none to wait for. */
static void unload(satom_device *cpu, definition *kernels) {
    (void)cpu;
    for (; kernels && satom_opencl_check_process() == SATOM_OK; kernels = kernels->next)
        release(kernels);
}

/* PoCL compiles again for each block, and apart for grids of 65535 threads or more along an axis.
 */
static satom_status check_room_for_shape(definition *kernel, const size_t threads[3],
                                         const size_t block[3]) {
    uint64_t variant = 0;
    for (int axis = 0; axis < 3; ++axis)
        variant = variant << 20 | block[axis] << 1 | (threads[axis] >= UINT16_MAX);
    if (variant != kernel->last_variant)
        TRY(satom_check_room_to_load());
    kernel->last_variant = variant;
    return SATOM_OK;
}

static satom_status enqueue(const definition *kernel, void *queue, const satom_launch_shape *shape,
                            const satom_argument *arguments, void **event) {
    size_t threads[3], block[3];
    for (int axis = 0; axis < 3; ++axis) {
        block[axis] = shape->block[axis];
        threads[axis] = shape->grid[axis] * shape->block[axis];
    }
    if (satom_opencl.is_pocl)
        TRY(check_room_for_shape((definition *)kernel, threads, block));
    for (unsigned i = 0; i < kernel->compiled.parameter_count; ++i)
        TRY(arguments[i].kind == SATOM_BY_POINTER
                ? OPENCL(clSetKernelArgSVMPointer, kernel->function, i, arguments[i].data)
                : OPENCL(clSetKernelArg, kernel->function, i, kernel->compiled.parameters[i].bytes,
                         arguments[i].data));
    const int result = satom_opencl.clEnqueueNDRangeKernel(queue, kernel->function, 3, NULL,
                                                           threads, block, 0, NULL, event);
    if (result == SATOM_CL_INVALID_WORK_GROUP_SIZE)
        return INVALID("%.128s: the block is %zu by %zu by %zu, and the kernel requires another",
                       kernel->name, block[0], block[1], block[2]);
    return satom_opencl_check(result, "clEnqueueNDRangeKernel");
}

/* clFinish succeeds even if the command failed, as when PoCL 7 cannot load its code. */
static satom_status finish(void *queue, void *event) {
    int state = SATOM_CL_COMPLETE;
    satom_status status = OPENCL(clFinish, queue);
    if (status == SATOM_OK)
        status = OPENCL_GET(clGetEventInfo, &state, event, SATOM_CL_EVENT_COMMAND_EXECUTION_STATUS);
    satom_opencl.clReleaseEvent(event);
    return state < 0 ? satom_opencl_check(state, "the launch") : status;
}

/* Each launch has a queue, so that it never waits for another thread's. */
static satom_status run(const definition *kernel, const satom_launch_shape *shape,
                        const satom_argument *arguments) {
    const opencl_runtime *cl = &satom_opencl;
    int error;
    void *event = NULL;
    void *queue = cl->clCreateCommandQueue(cl->context, cl->device, 0, &error);
    TRY(satom_opencl_check(error, "clCreateCommandQueue"));
    satom_lock(&arguments_lock);
    satom_status status = enqueue(kernel, queue, shape, arguments, &event);
    satom_unlock(&arguments_lock);
    if (status == SATOM_OK)
        status = finish(queue, event);
    cl->clReleaseCommandQueue(queue);
    return status;
}

/* PoCL loads a kernel once for each block and grid, but finds it again by the block alone, and 3.1
 * aborts when it so releases the wrong one. Launches that it would confuse take turns, in order. */
typedef struct turn {
    const char *name;
    const satom_launch_shape *shape;
    struct turn *earlier;
} turn;

static blocking_lock turns_lock;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
static turn *latest_turn;

static bool must_wait(const turn *own) {
    const satom_launch_shape *shape = own->shape;
    for (const turn *other = own->earlier; other; other = other->earlier)
        if (strcmp(other->name, own->name) == 0 &&
            memcmp(other->shape->block, shape->block, sizeof shape->block) == 0 &&
            memcmp(other->shape->grid, shape->grid, sizeof shape->grid) != 0)
            return true;
    return false;
}

static satom_status run_in_turn(const definition *kernel, const satom_launch_shape *shape,
                                const satom_argument *arguments) {
    satom_lock(&turns_lock);
    turn own = {kernel->name, shape, latest_turn};
    latest_turn = &own;
    while (must_wait(&own))
        pthread_cond_wait(&turn_ended, &turns_lock.mutex);
    satom_unlock(&turns_lock);

    const satom_status status = run(kernel, shape, arguments);

    satom_lock(&turns_lock);
    turn **link = &latest_turn;
    while (*link != &own)
        link = &(*link)->earlier;
    *link = own.earlier;
    pthread_cond_broadcast(&turn_ended);
    satom_unlock(&turns_lock);
    return status;
}

static satom_status launch(const definition *kernel, satom_stream *stream,
                           const satom_launch_shape *shape, const satom_argument *arguments) {
    (void)stream;
    TRY(satom_opencl_check_process());
    if (kernel->flow)
        TRY(satom_check_barriers(kernel, shape, arguments));
    const fenv_t callers = mask_traps();
    const satom_status status =
        (satom_opencl.is_pocl ? run_in_turn : run)(kernel, shape, arguments);
    restore_traps(&callers);
    return status;
}

const backend satom_opencl_backend = {.choose = choose,
                                      .compile = satom_opencl_compile,
                                      .load = load,
                                      .unload = unload,
                                      .launch = launch};
