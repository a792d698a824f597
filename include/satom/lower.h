/* Lowers one atomic operation to PTX, for the authors of compilers. Link with -lsatom-lower.
 *
 *     satom_lower_request request = {
 *         .size = sizeof request, .target = {90, 0}, .op = SATOM_OP_ADD, .type = SATOM_F32,
 *         .order = SATOM_SEQ_CST, .scope = SATOM_DEVICE, .space = SATOM_GLOBAL};
 *     char ptx[SATOM_LOWER_MAX_TEXT];
 *     satom_lower_error error;
 *     if (satom_lower_render(&request, NULL, ptx, sizeof ptx, NULL, &error) != SATOM_LOWER_OK)
 *         puts(error.message);
 *
 * The library keeps no state and allocates nothing, so any thread may call any function at any
 * time. The caller owns every argument. The strings that it hands out are constants.
 *
 * Set each struct's `size` to its sizeof, and zero the members that you do not use. The program
 * then also runs with a later library, whose structs have grown. `error` may always be null. */
#ifndef SATOM_LOWER_H
#define SATOM_LOWER_H

#include <satom/rules.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SATOM_LOWER_API __attribute__((visibility("default")))

/* The longest operand or function name. */
#define SATOM_LOWER_MAX_NAME 255
/* A buffer of this size holds any rendering of any one request. */
#define SATOM_LOWER_MAX_TEXT 16384

typedef enum satom_lower_status {
    SATOM_LOWER_OK,
    /* The request is sound, but this target cannot serve it, or cannot serve it natively. */
    SATOM_LOWER_REFUSED,
    /* No target could serve it: a value out of range, a null pointer, a load that releases. */
    SATOM_LOWER_INVALID,
    /* The buffer is too short. The length that is needed has been stored. */
    SATOM_LOWER_SHORT_BUFFER
} satom_lower_status;

/* Names what was asked, the cause and the remedy. Empty after success. */
typedef struct satom_lower_error {
    char message[512];
} satom_lower_error;

typedef struct satom_lower_request {
    size_t size;
    /* A `ptx` of 0 allows any version. An unknown `sm` counts as the newest known one below it. */
    satom_target target;
    int op;            /* SATOM_OP_... */
    int type;          /* SATOM_U32 and so on; 0 for a fence */
    int order;         /* SATOM_RELAXED and so on */
    int failure_order; /* for cas alone; 0 takes `order` less its release, as C++ does */
    int scope;         /* SATOM_DEVICE and so on */
    int space;         /* SATOM_GLOBAL, SATOM_SHARED, or SATOM_GENERIC, for which 0 will do */
    /* The store_ form of an arithmetic operation, which never acquires. This is a weaker operation
     * than a fetch whose result happens to be unused. */
    int no_result;
    int native_only; /* refuse rather than emulate */
} satom_lower_request;

typedef enum satom_lower_kind {
    SATOM_LOWER_NATIVE,       /* one access, with the fences that its order needs */
    SATOM_LOWER_STRENGTHENED, /* the same, with a stronger order, scope or access than was asked */
    SATOM_LOWER_EMULATED      /* built from other accesses, and lock-free */
} satom_lower_kind;

/* Bits of a plan's `notes`. satom_lower_note_text() explains each. */
typedef enum satom_lower_note {
    SATOM_LOWER_NOTE_UNKNOWN_TARGET = 1 << 0,
    SATOM_LOWER_NOTE_WIDER_SCOPE = 1 << 1,
    SATOM_LOWER_NOTE_STRONGER_ORDER = 1 << 2,
    SATOM_LOWER_NOTE_NO_MEMORY_MODEL = 1 << 3,
    SATOM_LOWER_NOTE_FLUSHES_SUBNORMALS = 1 << 4,
    SATOM_LOWER_NOTE_TOUCHES_WORD = 1 << 5,
    SATOM_LOWER_NOTE_PER_COMPONENT = 1 << 6,
    SATOM_LOWER_NOTE_MAY_RETRY = 1 << 7,
    SATOM_LOWER_NOTE_NEVER_ACQUIRES = 1 << 8,
    SATOM_LOWER_NOTE_EXTRA_FENCES = 1 << 9
} satom_lower_note;

typedef struct satom_lower_plan {
    size_t size;
    int kind;            /* a satom_lower_kind */
    int method;          /* a satom_method */
    const char *why;     /* the reason for `kind`, as a phrase */
    unsigned notes;      /* satom_lower_note bits */
    int scope;           /* the scope that is honoured: the one asked for, or a wider one */
    satom_target target; /* the sm that is served, and the lowest PTX version that takes the text */
} satom_lower_plan;

typedef enum satom_lower_format {
    SATOM_LOWER_PTX,     /* statements to splice into a function; for the library, a module */
    SATOM_LOWER_MODULE,  /* a PTX file with one kernel */
    SATOM_LOWER_CUDA,    /* a __device__ function */
    SATOM_LOWER_LLVM,    /* an LLVM IR module with one function; for the library, with them all */
    SATOM_LOWER_JSON,    /* the request, the plan and the PTX */
    SATOM_LOWER_HEADER,  /* for the library alone: its declarations in C, CUDA and OpenCL C */
    SATOM_LOWER_LIBSPIRV /* for the library alone: LLVM IR with SYCL's __spirv_ entry points */
} satom_lower_format;

typedef struct satom_lower_options {
    size_t size;
    int format;          /* a satom_lower_format */
    int explain;         /* put the plan first, as comments */
    int opaque_pointers; /* in LLVM IR, write `ptr` for `i8*`; LLVM 22 reads both */
    const char *name;    /* of the function or kernel; null derives it from the request */

    /* The registers of spliced PTX; null gives %address, %value, %expected and %result.
     *
     * A cell of 1 or 2 bytes travels in a 16-bit register, one of 4 or 8 bytes in a register of its
     * size, and one of 16 bytes in two 64-bit registers, the low half first. A byte's upper bits
     * are ignored going in, and zero coming out. The address lies in the request's space, and has
     * 64 bits, or 32 if you like in shared memory. The result is the cell's old value, so a cas has
     * succeeded if that has the bits of `expected`. It may share a register with any input.
     *
     * Placeholders of inline assembly, such as %1 or $1, are fine. Names that start with "satom_"
     * are reserved. */
    const char *address;
    const char *value[2];
    const char *expected[2];
    const char *result[2];
} satom_lower_options;

/* Checks a target alone, and gives the one that stands for it: a known sm, and the PTX version,
 * which is the sm's lowest if none was set. */
SATOM_LOWER_API satom_lower_status satom_lower_check_target(satom_target target,
                                                            satom_target *known,
                                                            satom_lower_error *error);

/* Says how a request would be served. On failure the plan is left as it was. */
SATOM_LOWER_API satom_lower_status satom_lower_make_plan(const satom_lower_request *request,
                                                         satom_lower_plan *plan,
                                                         satom_lower_error *error);

/* Writes the request's plan as text, with a terminator. Null options give PTX. `length` may be
 * null, and does not count the terminator. To measure, pass no buffer and a capacity of 0. After
 * any failure the buffer holds the empty string, never part of a sequence. */
SATOM_LOWER_API satom_lower_status satom_lower_render(const satom_lower_request *request,
                                                      const satom_lower_options *options,
                                                      char *buffer, size_t capacity, size_t *length,
                                                      satom_lower_error *error);

/* Writes the device library in the same way, as SATOM_LOWER_PTX, _LLVM, _HEADER or _LIBSPIRV. Only
 * PTX reads `target.sm`. A `target.ptx` of 0 means 8.4, or the lowest version that the sm allows if
 * that is higher. The text takes some megabytes. */
SATOM_LOWER_API satom_lower_status satom_lower_library(satom_target target, int format,
                                                       char *buffer, size_t capacity,
                                                       size_t *length, satom_lower_error *error);

typedef enum satom_lower_vocabulary {
    SATOM_LOWER_OPS,
    SATOM_LOWER_TYPES,
    SATOM_LOWER_ORDERS,
    SATOM_LOWER_SCOPES,
    SATOM_LOWER_SPACES,
    SATOM_LOWER_FORMATS,
    SATOM_LOWER_KINDS,
    SATOM_LOWER_NOTES,
    /* These two are numbers. They can be parsed, but have no words. */
    SATOM_LOWER_ARCHITECTURES, /* sm_90, sm_90a, compute_90, 90 and 9.0 are all 90 */
    SATOM_LOWER_PTX_VERSIONS   /* 8.3, 83 and ptx83 are all 83 */
} satom_lower_vocabulary;

/* Reads a word in any letter case. For an unknown one, the message lists the valid ones. */
SATOM_LOWER_API satom_lower_status satom_lower_parse(int vocabulary, const char *word, int *value,
                                                     satom_lower_error *error);

/* The word for a value, such as "acq_rel", or null if there is none. */
SATOM_LOWER_API const char *satom_lower_word(int vocabulary, int value);

/* What one note means, as a phrase, or null if it is not a note. */
SATOM_LOWER_API const char *satom_lower_note_text(unsigned note);

#ifdef __cplusplus
}
#endif

#endif
