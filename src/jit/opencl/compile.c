/* Compiles a recipe with the OpenCL runtime, and learns the kernel's signature from it. */
#include "bitcode.h"
#include "jit/source.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"

/* clang may write a shared array's address into a function that is only ever given that array. PoCL
 * gives each block its own array by rewriting the kernel alone, so all code must be in there. */
#define START_INLINING                                                                             \
    "#define noinline always_inline\n#define __noinline__ always_inline\n"                         \
    "#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)\n"
#define STOP_INLINING "#pragma clang attribute pop\n"

enum { MAX_TYPE_NAME = 1024, UNKNOWN_TYPE = -1 };

/* The runtime gives a parameter's type as the source spelt it. These are the spellings of OpenCL C
 * and of our headers, each with the type that a probe can name whatever was included, if any. */
#define BUILT_IN(name, type) {name, name, type}
#define STRUCT(name, type) {name, "struct " name, type}
#define TYPEDEF(name, type) {name, NULL, type}
static const struct spelling {
    const char *name;
    const char *in_probe;
    int type;
} spellings[] = {
    TYPEDEF("void", SATOM_UNTYPED),     BUILT_IN("bool", SATOM_BOOL),
    BUILT_IN("char", SATOM_I8),         BUILT_IN("signed char", SATOM_I8),
    BUILT_IN("uchar", SATOM_U8),        BUILT_IN("short", SATOM_I16),
    BUILT_IN("ushort", SATOM_U16),      BUILT_IN("int", SATOM_I32),
    BUILT_IN("uint", SATOM_U32),        BUILT_IN("long", SATOM_I64),
    BUILT_IN("ulong", SATOM_U64),       BUILT_IN("half", SATOM_F16),
    BUILT_IN("float", SATOM_F32),       BUILT_IN("double", SATOM_F64),
    BUILT_IN("float2", SATOM_F32X2),    BUILT_IN("float4", SATOM_F32X4),
    BUILT_IN("double2", SATOM_F64X2),   STRUCT("satom_f16", SATOM_F16),
    STRUCT("satom_bf16", SATOM_BF16),   STRUCT("satom_u128", SATOM_U128),
    STRUCT("satom_f16x2", SATOM_F16X2), STRUCT("satom_bf16x2", SATOM_BF16X2),
    STRUCT("satom_f32x2", SATOM_F32X2), STRUCT("satom_f32x4", SATOM_F32X4),
    STRUCT("satom_f64x2", SATOM_F64X2), TYPEDEF("int8_t", SATOM_I8),
    TYPEDEF("uint8_t", SATOM_U8),       TYPEDEF("int16_t", SATOM_I16),
    TYPEDEF("uint16_t", SATOM_U16),     TYPEDEF("int32_t", SATOM_I32),
    TYPEDEF("uint32_t", SATOM_U32),     TYPEDEF("int64_t", SATOM_I64),
    TYPEDEF("uint64_t", SATOM_U64),
};
enum { SPELLINGS = sizeof spellings / sizeof *spellings };

typedef struct compilation {
    const recipe *wanted;
    char *source, *options;
    bool has_probes; /* `source` ends with some: see probe_for */
    void *program, *kernel;
} compilation;

static satom_status write_texts(compilation *job) {
    const char *language = satom_opencl.language;
    job->options = strdup(ARGUMENT_INFO);
    for (size_t i = 0; i < job->wanted->flag_count; ++i) {
        const char *flag = job->wanted->flags[i];
        if (satom_flag_is_macro(flag))
            continue;
        if (strpbrk(flag, " \t\"'"))
            return INVALID("the flag \"%.128s\" has a space or a quote, which OpenCL's compiler "
                           "would misread",
                           flag);
        APPEND(job->options, " %s", flag);
        if (satom_starts_with(flag, "-cl-std="))
            language = NULL;
    }
    if (language)
        APPEND(job->options, " -cl-std=%s", language);
    job->source = satom_opencl.is_pocl
                      ? satom_translation_unit(START_INLINING, job->wanted, STOP_INLINING)
                      : satom_translation_unit("", job->wanted, "");
    return SATOM_OK;
}

/* Intel's compiler reports its progress among the diagnostics. */
static void drop_progress(char *log) {
    static const char *const lines[] = {"Compilation started\n", "Compilation done\n",
                                        "Compilation failed\n"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; ++i) {
        char *line = strstr(log, lines[i]);
        const char *rest = line ? line + strlen(lines[i]) : NULL;
        if (line && (line == log || line[-1] == '\n'))
            memmove(line, rest, strlen(rest) + 1);
    }
}

static char *read_log(void *program) {
    const opencl_runtime *cl = &satom_opencl;
    size_t bytes = 0;
    cl->clGetProgramBuildInfo(program, cl->device, SATOM_CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log)
        return NULL;
    cl->clGetProgramBuildInfo(program, cl->device, SATOM_CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    drop_progress(log);
    return log;
}

static satom_status copy_code(void *program, binary *compiled) {
    TRY(OPENCL_GET(clGetProgramInfo, &compiled->code_bytes, program,
                   SATOM_CL_PROGRAM_BINARY_SIZES));
    compiled->code = malloc(compiled->code_bytes + 1);
    if (!compiled->code)
        return NO_MEMORY();
    return OPENCL_GET(clGetProgramInfo, &compiled->code, program, SATOM_CL_PROGRAM_BINARIES);
}

/* OpenCL C has no recursion, but clang accepts it, and PoCL then overflows its own stack. */
static satom_status refuse_recursion(void *object, const char *name) {
    binary unlinked = {0};
    const satom_status status = copy_code(object, &unlinked);
    const kernel_needs needs =
        status == SATOM_OK ? satom_read_needs(&unlinked, name) : (kernel_needs){0};
    free(unlinked.code);
    if (*needs.recursive)
        return FAIL(SATOM_COMPILE_ERROR,
                    "%.128s does not compile: the function %s is recursive, and OpenCL C has no "
                    "recursion; write a loop",
                    name, needs.recursive);
    return status;
}

static satom_status link_program(void *object, compilation *job) {
    const opencl_runtime *cl = &satom_opencl;
    void **program = &job->program;
    int error;
    TRY(refuse_recursion(object, job->wanted->name));
    /* PoCL needs the option here too, though the standard does not allow it. */
    *program =
        cl->clLinkProgram(cl->context, 0, NULL, ARGUMENT_INFO, 1, &object, NULL, NULL, &error);
    if (error == SATOM_CL_INVALID_LINKER_OPTIONS)
        *program = cl->clLinkProgram(cl->context, 0, NULL, "", 1, &object, NULL, NULL, &error);
    if (error == SATOM_CL_LINK_PROGRAM_FAILURE)
        return FAIL(SATOM_COMPILE_ERROR,
                    "the source does not link: it calls a function that it declares but does not "
                    "define");
    return satom_opencl_check(error, "clLinkProgram");
}

/* Replaces the job's program. `log` is set unless the message says what went wrong. */
static satom_status build_program(compilation *job, char **log) {
    const opencl_runtime *cl = &satom_opencl;
    const char *source = job->source;
    int error;
    if (!source || !job->options)
        return NO_MEMORY();
    if (job->program)
        cl->clReleaseProgram(job->program);
    job->program = NULL;
    void *object = cl->clCreateProgramWithSource(cl->context, 1, &source, NULL, &error);
    TRY(satom_opencl_check(error, "clCreateProgramWithSource"));
    error = cl->clCompileProgram(object, 0, NULL, job->options, (unsigned)satom_header_count,
                                 cl->headers, satom_header_names, NULL, NULL);
    const bool refused = error == SATOM_CL_COMPILE_PROGRAM_FAILURE ||
                         error == SATOM_CL_INVALID_COMPILER_OPTIONS ||
                         error == SATOM_CL_INVALID_BUILD_OPTIONS;
    satom_status status = refused ? SATOM_COMPILE_ERROR
                          : error ? satom_opencl_check(error, "clCompileProgram")
                                  : link_program(object, job);
    if (refused || status == SATOM_OK) {
        *log = read_log(object);
        status = *log ? status : NO_MEMORY();
    }
    cl->clReleaseProgram(object);
    return status;
}

static satom_status find_kernel(compilation *job, binary *compiled) {
    /* PoCL renames OpenCL's functions with macros, and so too a kernel named `step` or `dot`. */
    static const char *const prefixes[] = {"", "_cl_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes && !job->kernel; ++i) {
        free(compiled->symbol);
        compiled->symbol = satom_format("%s%s", prefixes[i], job->wanted->name);
        if (!compiled->symbol)
            return NO_MEMORY();
        job->kernel = satom_opencl.clCreateKernel(job->program, compiled->symbol, NULL);
    }
    if (job->kernel)
        return SATOM_OK;
    return FAIL(SATOM_COMPILE_ERROR,
                "the source has no kernel named %.128s: it must name a SATOM_KERNEL function",
                job->wanted->name);
}

/* Any other spelling is left to the compiler. The only constants that the runtime reports are a
 * kernel's required block sizes, so a probe is a kernel whose sizes are the type and its bytes. */
static char *probe_for(unsigned index, const char *name, bool is_pointer) {
    char *probe = strdup("__attribute__((reqd_work_group_size(1");
    for (int i = 0; i < SPELLINGS; ++i)
        if (spellings[i].in_probe)
            APPEND(probe, " + __builtin_types_compatible_p(%s, %s) * %d", name,
                   spellings[i].in_probe, spellings[i].type);
    APPEND(probe, ", 1 + sizeof(%s), 1)))\n__kernel void satom_probe_%u(void) {}\n",
           is_pointer ? "char" : name, index);
    return probe;
}

static satom_status read_probe(const compilation *job, unsigned index, parameter *found) {
    char name[32];
    size_t sizes[3];
    int error;
    snprintf(name, sizeof name, "satom_probe_%u", index);
    void *probe = satom_opencl.clCreateKernel(job->program, name, &error);
    TRY(satom_opencl_check(error, "clCreateKernel"));
    const satom_status status =
        OPENCL_GET(clGetKernelWorkGroupInfo, &sizes, probe, satom_opencl.device,
                   SATOM_CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    satom_opencl.clReleaseKernel(probe);
    TRY(status);
    found->type = (int)sizes[0] - 1;
    found->bytes = found->is_pointer ? (uint32_t)SATOM_BYTES(found->type) : (uint32_t)sizes[1] - 1;
    return SATOM_OK;
}

static satom_status read_parameter(compilation *job, unsigned index, parameter *found) {
    char name[MAX_TYPE_NAME];
    unsigned space;
    uint64_t qualifiers;
    TRY(OPENCL_GET(clGetKernelArgInfo, &name, job->kernel, index, SATOM_CL_KERNEL_ARG_TYPE_NAME));
    TRY(OPENCL_GET(clGetKernelArgInfo, &space, job->kernel, index,
                   SATOM_CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    TRY(OPENCL_GET(clGetKernelArgInfo, &qualifiers, job->kernel, index,
                   SATOM_CL_KERNEL_ARG_TYPE_QUALIFIER));
    char *star = strrchr(name, '*');
    if (space == SATOM_CL_KERNEL_ARG_ADDRESS_LOCAL ||
        (!star && (space != SATOM_CL_KERNEL_ARG_ADDRESS_PRIVATE || strcmp(name, "sampler_t") == 0)))
        return FAIL(SATOM_COMPILE_ERROR,
                    "parameter %u of %.128s is neither a value nor a SATOM_GLOBAL_PTR: declare "
                    "shared memory inside the kernel, with SATOM_SHARED_ARRAY",
                    index + 1, job->wanted->name);
    if (star)
        *star = '\0';
    *found = (parameter){.is_pointer = star != NULL,
                         .is_const = star && (qualifiers & SATOM_CL_KERNEL_ARG_TYPE_CONST),
                         .type = UNKNOWN_TYPE};
    for (int i = 0; i < SPELLINGS; ++i)
        if (strcmp(name, spellings[i].name) == 0)
            found->type = spellings[i].type;
    if (found->type == UNKNOWN_TYPE) {
        job->source = satom_join(job->source, probe_for(index, name, star != NULL));
        job->has_probes = true;
    } else {
        found->bytes = (uint32_t)SATOM_BYTES(found->type);
    }
    return SATOM_OK;
}

static satom_status read_signature(compilation *job, binary *compiled) {
    unsigned count;
    TRY(OPENCL_GET(clGetKernelInfo, &count, job->kernel, SATOM_CL_KERNEL_NUM_ARGS));
    compiled->parameter_count = count;
    compiled->parameters = calloc(count + 1, sizeof(parameter));
    if (!compiled->parameters)
        return NO_MEMORY();
    for (unsigned i = 0; i < count; ++i)
        TRY(read_parameter(job, i, &compiled->parameters[i]));
    if (!job->has_probes)
        return SATOM_OK;

    char *log = NULL;
    const satom_status status = build_program(job, &log);
    if (status != SATOM_OK && log)
        satom_set_message(
            "a parameter of %.128s has a type that cannot be named outside it: %.256s",
            job->wanted->name, log);
    free(log);
    TRY(status);
    for (unsigned i = 0; i < count; ++i)
        if (compiled->parameters[i].type == UNKNOWN_TYPE)
            TRY(read_probe(job, i, &compiled->parameters[i]));
    return SATOM_OK;
}

static satom_status collect(compilation *job, binary *compiled) {
    TRY(find_kernel(job, compiled));
    TRY(copy_code(job->program, compiled));
    return read_signature(job, compiled);
}

static satom_status compile(compilation *job, binary *compiled) {
    TRY(write_texts(job));
    TRY(build_program(job, &compiled->log));
    const satom_status status = collect(job, compiled);
    /* The log has only warnings, which would hide the message. */
    if (status != SATOM_OK)
        satom_binary_clear(compiled);
    return status;
}

satom_status satom_opencl_compile(const recipe *wanted, binary *compiled) {
    compilation job = {.wanted = wanted};
    const satom_status status = compile(&job, compiled);
    if (job.kernel)
        satom_opencl.clReleaseKernel(job.kernel);
    if (job.program)
        satom_opencl.clReleaseProgram(job.program);
    free(job.source);
    free(job.options);
    return status;
}
