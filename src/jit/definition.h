/* What a kernel goes through: a request is compiled to a binary, which is loaded as a definition.
 */
#ifndef SATOM_JIT_DEFINITION_H
#define SATOM_JIT_DEFINITION_H

#include "runtime/device.h"
#include "runtime/traps.h"
#include "text.h"

#include <satom/kernel.h>

/* A launch lists their addresses on its stack. */
enum { MAX_PARAMETERS = 1024 };

/* Everything that decides a kernel's code, and whether it may be cached. */
typedef struct compile_request {
    const char *name;
    const char *file_name;
    char *source; /* with no byte-order mark, and "\n" for every line ending */
    const char *const *flags;
    size_t flag_count;
    bool no_cache;
    satom_device *device; /* null in a set for an sm */
    int sm;               /* 0 for the CPU */

    /* The back end's `choose` fills in the rest. */
    const struct nvrtc *nvrtc;
    const char *compiler;       /* tells it from any other build of any compiler */
    const char *compiler_flags; /* those that it takes from the environment, or null */
    const char *toolkit;        /* the folder of the headers that came with it, or null */
} compile_request;

/* A compile request with the set's target, and nothing else. */
compile_request satom_request_for(const satom_kernel_set *set);

/* As in satom_parameter. The cache stores these as they are. */
typedef struct parameter {
    uint32_t is_pointer;
    uint32_t is_const;
    int32_t type;
    uint32_t bytes;
} parameter;

/* It owns its members. */
typedef struct binary {
    char *code;
    size_t code_bytes;
    char *symbol; /* the kernel's name within the code */
    char *log;    /* the compiler's errors or warnings; set after a failure too */
    parameter *parameters;
    size_t parameter_count;
} binary;

void satom_binary_clear(binary *compiled);

typedef struct launch_limits {
    uint64_t grid[3];
    uint64_t blocks;
    uint64_t block[3];
    uint64_t block_threads;
    uint64_t shared_bytes; /* that a launch may add to the kernel's own */
} launch_limits;

typedef struct definition {
    char *name;
    binary compiled;
    bool from_cache;

    /* The back end's `load` fills in these. */
    void *module;
    void *function;
    launch_limits limits;
    uint64_t shared_bytes;

    struct flow *flow; /* on the CPU, if a thread's index may keep it from a barrier */

    /* What PoCL last compiled it for. Launches on the CPU set it, under a lock. */
    uint64_t last_variant;

    /* Calls that are reading it. It rises only in the critical section. */
    int users;
    struct definition *next;
} definition;

typedef struct backend {
    /* Loads the compiler that suits the target. */
    satom_status (*choose)(compile_request *request);
    satom_status (*compile)(const compile_request *request, binary *compiled);
    /* After a failure nothing is left loaded. */
    satom_status (*load)(const compile_request *request, definition *kernel);
    /* Takes a list, and first waits for any launches of it. */
    void (*unload)(satom_device *device, definition *kernels);
    /* The shape and the arguments have been checked. */
    satom_status (*launch)(const definition *kernel, satom_stream *stream,
                           const satom_launch_shape *shape, const satom_argument *arguments);
    /* How many replaced definitions may stay loaded, to spare a redefinition that wait. */
    int kept_when_replaced;
} backend;

extern const backend satom_cuda_backend, satom_opencl_backend;

satom_status satom_cuda_compile(const compile_request *request, binary *compiled);
satom_status satom_opencl_compile(const compile_request *request, binary *compiled);

/* Makes a definition from the cache or the compiler, and loads it if there is a device. */
satom_status satom_build(const backend *builder, compile_request *request, definition *kernel);

/* Takes the text, which may be null, as the thread's diagnostics. After a failure, the error
 * message stands in for an empty one. */
void satom_keep_diagnostics(satom_status status, char *log);

satom_status satom_check_launch(const definition *kernel, const satom_launch_shape *shape,
                                const satom_argument *arguments, size_t argument_count);

/* The word of a constant in a satom_word_list, or null. */
const char *satom_word_of(int list, int value);

#endif
