/* Kernels that are compiled while the program runs: by NVRTC for a GPU, and by an OpenCL runtime
 * for the CPU. Link with -lsatom. docs/kernels.md is the reference.
 *
 *     satom_kernel_set *kernels;
 *     satom_kernel_set_create(device, &kernels);
 *     if (satom_kernel_define(kernels, "scale", source, NULL) != SATOM_OK)
 *         puts(satom_kernel_diagnostics());
 *
 *     const float factor = 2;
 *     const satom_launch_shape shape = SATOM_LAUNCH_SHAPE(blocks, 256);
 *     const satom_argument arguments[] = {SATOM_POINTER_ARGUMENT(SATOM_F32, buffer),
 *                                         SATOM_VALUE_ARGUMENT(SATOM_F32, &factor)};
 *     satom_kernel_launch(kernels, "scale", stream, &shape, arguments, 2);
 *
 * The rules of <satom/runtime.h> for threads and streams hold here. The caller owns every argument,
 * and no call keeps one. The compilers run with floating-point traps masked, and the caller's
 * floating-point state and signal handlers are put back afterwards. */
#ifndef SATOM_KERNEL_H
#define SATOM_KERNEL_H

#include <satom/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SATOM_KERNEL_MAX_NAME 1024
#define SATOM_KERNEL_MAX_SOURCE (64 << 20)

/* Sets */

/* Kernels for one target, by name. Sets are cheap, and their names are independent. */
typedef struct satom_kernel_set satom_kernel_set;

/* Loads no compiler: the first definition does. */
SATOM_API satom_status satom_kernel_set_create(satom_device *device, satom_kernel_set **set);

/* A set for a GPU that need not be there; `sm` is 90 for sm_90. Its kernels are compiled, cached
 * and described as any others are, but cannot be launched. */
SATOM_API satom_status satom_kernel_set_create_for_sm(int sm, satom_kernel_set **set);

/* Launches that are queued still run, and the call may wait for them. `set` may be null. */
SATOM_API void satom_kernel_set_destroy(satom_kernel_set *set);

/* Definitions */

/* Set `size` to sizeof(satom_kernel_options), and zero the members that you do not use. */
typedef struct satom_kernel_options {
    size_t size;
    const char *file_name;    /* what diagnostics call the source; null gives "kernel" */
    const char *const *flags; /* for the compiler, one option each, such as "-DBINS=256" */
    size_t flag_count;
    int no_cache; /* neither read nor write the disk cache */
} satom_kernel_options;

/* Compiles `source`, and makes its kernel `name` the set's kernel of that name. `options` may be
 * null.
 *
 * The source is a whole file in UTF-8, so it may hold types, macros, device functions and other
 * kernels too. It sees <satom/portable.h> unasked, and may include <stdint.h> and <satom/atomic.h>.
 * For a GPU it may be plain CUDA C++ and include <satom/hll.h>, <satom/map.h> and <satom/bloom.h>,
 * and `name` may be such as "ns::fill<float>".
 *
 * A failure leaves an earlier kernel of that name as it was. Source that does not compile, or has
 * no such kernel, gives SATOM_COMPILE_ERROR, and a missing compiler gives SATOM_UNAVAILABLE. After
 * a success, launches that were already queued run the old code, and the call may wait for them. */
SATOM_API satom_status satom_kernel_define(satom_kernel_set *set, const char *name,
                                           const char *source, const satom_kernel_options *options);

/* All that this thread's last satom_kernel_define had to say, at any length: after a failure the
 * compiler's errors or else the error message, and after a success its warnings or "". Line numbers
 * are the source's own. The text lasts until the thread's next satom_kernel_define. */
SATOM_API const char *satom_kernel_diagnostics(void);

/* Forgets a kernel. Launches that are queued still run, and the call may wait for them. */
SATOM_API satom_status satom_kernel_remove(satom_kernel_set *set, const char *name);

/* Signatures, as the compiler sees them */

/* The type of a parameter or an argument that is neither a satom_type nor SATOM_BOOL: void, a
 * struct or a pointer. */
enum { SATOM_UNTYPED = 0 };

typedef struct satom_kernel_info {
    size_t size; /* set to sizeof(satom_kernel_info) before the call */
    size_t parameter_count;
    uint64_t max_block_threads; /* 0 in a set for an sm */
    uint64_t shared_bytes;      /* of the kernel's own shared arrays; 0 in a set for an sm */
    int from_cache;             /* whether the definition was read from the disk cache */
} satom_kernel_info;

typedef struct satom_parameter {
    size_t size; /* set to sizeof(satom_parameter) before the call */
    int is_pointer;
    /* These three describe the value, or what the pointer points to. */
    int type;
    int is_const;   /* 0 for a value */
    uint64_t bytes; /* 0 behind an untyped pointer */
} satom_parameter;

SATOM_API satom_status satom_kernel_describe(satom_kernel_set *set, const char *name,
                                             satom_kernel_info *info);

/* `index` counts from 0. */
SATOM_API satom_status satom_kernel_parameter(satom_kernel_set *set, const char *name, size_t index,
                                              satom_parameter *parameter);

/* Launches */

typedef struct satom_launch_shape {
    size_t size;           /* sizeof(satom_launch_shape) */
    uint64_t grid[3];      /* blocks along x, y and z; each at least 1 */
    uint64_t block[3];     /* threads of a block along x, y and z; each at least 1 */
    uint64_t shared_bytes; /* for a CUDA kernel's `extern __shared__` array; 0 on the CPU */
} satom_launch_shape;

/* An initialiser for a shape along x alone. */
#define SATOM_LAUNCH_SHAPE(blocks, threads)                                                        \
    {sizeof(satom_launch_shape), {blocks, 1, 1}, {threads, 1, 1}, 0}

/* The layout is fixed, since arguments come in arrays. New ways to pass one get new kinds. */
typedef struct satom_argument {
    int kind;         /* SATOM_BY_VALUE or SATOM_BY_POINTER */
    int type;         /* of the value, or of what the pointer points to */
    const void *data; /* the value's address on the host, or the pointer itself */
    uint64_t bytes;   /* the size of an untyped value; not read for any other argument */
} satom_argument;

enum { SATOM_BY_VALUE = 1, SATOM_BY_POINTER = 2 };

/* Initialisers for an argument. */
#define SATOM_VALUE_ARGUMENT(type, address) {SATOM_BY_VALUE, type, address, 0}
#define SATOM_STRUCT_ARGUMENT(address) {SATOM_BY_VALUE, SATOM_UNTYPED, address, sizeof *(address)}
#define SATOM_POINTER_ARGUMENT(type, pointer) {SATOM_BY_POINTER, type, pointer, 0}

/* Runs a kernel on a stream of the set's device. Values are copied before the call returns.
 *
 * A value must have its parameter's type, and an untyped one its size: nothing is converted. A
 * pointer must have its parameter's type unless one of the two is untyped. It must be null, or
 * aligned and in memory that the device can reach. A wrong argument or shape gives
 * SATOM_INVALID_ARGUMENT and runs nothing. The message names it, counting arguments from 1. */
SATOM_API satom_status satom_kernel_launch(satom_kernel_set *set, const char *name,
                                           satom_stream *stream, const satom_launch_shape *shape,
                                           const satom_argument *arguments, size_t argument_count);

/* For front ends that generate source */

/* One call of <satom/atomic.h>. */
typedef struct satom_atomic_request {
    size_t size;       /* sizeof(satom_atomic_request) */
    int op;            /* SATOM_OP_ADD and so on */
    int type;          /* a satom_type or SATOM_BOOL; not read for a fence */
    int order;         /* SATOM_RELAXED and so on */
    int failure_order; /* for cas alone; 0 takes `order` less its release */
    int scope;         /* SATOM_DEVICE and so on, joined by | to a space if you like */
    int no_result;     /* the satom_store_ form of an arithmetic operation */
} satom_atomic_request;

/* Says whether the call would compile. If not, the status is SATOM_INVALID_ARGUMENT, and the
 * message gives the request, the reason and the remedy. With a null set, it asks only whether the
 * request makes sense. With a set, it asks whether that target serves it too; this loads the
 * compiler, and gives SATOM_UNAVAILABLE if there is none. */
SATOM_API satom_status satom_kernel_check_atomic(const satom_kernel_set *set,
                                                 const satom_atomic_request *request);

typedef enum satom_word_list {
    SATOM_OP_WORDS,    /* "load", "cas", "add" and so on */
    SATOM_TYPE_WORDS,  /* "i8", "f32", "bool" */
    SATOM_ORDER_WORDS, /* "relaxed", "acq_rel" */
    SATOM_SCOPE_WORDS, /* "block", "device" */
    SATOM_SPACE_WORDS  /* "global", "shared" */
} satom_word_list;

/* Lists the constants of <satom/names.h> for a language that cannot read it. Gives a list's word at
 * `index`, from 0, and stores its constant unless `value` is null. Past the end it gives null. */
SATOM_API const char *satom_kernel_word(int list, size_t index, int *value);

#ifdef __cplusplus
}
#endif

#endif
