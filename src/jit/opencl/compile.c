/* Compiles a kernel with the OpenCL runtime. */
#include "compile.h"
#include "bitcode.h"
#include "jit/source.h"
#include "room.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"

/* clang may write a shared array's address into a function that is only ever given that array. PoCL
 * gives each block its own array by rewriting the kernel alone, so all code must be in there. */
#define START_INLINING                                                                             \
    "#define noinline always_inline\n#define __noinline__ always_inline\n"                         \
    "#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)\n"
#define STOP_INLINING "#pragma clang attribute pop\n"

static satom_status write_texts(compilation *state) {
    const char *language = satom_opencl.language;
    state->options = strdup(ARGUMENT_INFO);
    for (size_t i = 0; i < state->request->flag_count; ++i) {
        const char *flag = state->request->flags[i];
        if (satom_flag_is_macro(flag))
            continue;
        if (strpbrk(flag, " \t\"'"))
            return INVALID("the flag \"%.128s\" has a space or a quote, which OpenCL's compiler "
                           "would misread",
                           flag);
        APPEND(state->options, " %s", flag);
        if (satom_starts_with(flag, "-cl-std="))
            language = NULL;
    }
    if (language)
        APPEND(state->options, " -cl-std=%s", language);
    state->source = satom_opencl.is_pocl
                        ? satom_translation_unit(START_INLINING, state->request, STOP_INLINING)
                        : satom_translation_unit("", state->request, "");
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

static satom_status link_program(void *object, compilation *state) {
    const opencl_runtime *cl = &satom_opencl;
    void **program = &state->program;
    int error;
    TRY(refuse_recursion(object, state->request->name));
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

satom_status satom_opencl_build_program(compilation *state, char **log) {
    const opencl_runtime *cl = &satom_opencl;
    const char *source = state->source;
    int error;
    if (!source || !state->options)
        return NO_MEMORY();
    if (state->program)
        cl->clReleaseProgram(state->program);
    state->program = NULL;
    void *object = cl->clCreateProgramWithSource(cl->context, 1, &source, NULL, &error);
    TRY(satom_opencl_check(error, "clCreateProgramWithSource"));
    error = cl->clCompileProgram(object, 0, NULL, state->options, (unsigned)satom_header_count,
                                 cl->headers, satom_header_names, NULL, NULL);
    const bool refused = error == SATOM_CL_COMPILE_PROGRAM_FAILURE ||
                         error == SATOM_CL_INVALID_COMPILER_OPTIONS ||
                         error == SATOM_CL_INVALID_BUILD_OPTIONS;
    satom_status status = refused ? SATOM_COMPILE_ERROR
                          : error ? satom_opencl_check(error, "clCompileProgram")
                                  : link_program(object, state);
    if (refused || status == SATOM_OK) {
        *log = read_log(object);
        status = *log ? status : NO_MEMORY();
    }
    cl->clReleaseProgram(object);
    return status;
}

static satom_status find_kernel(compilation *state, binary *compiled) {
    /* PoCL renames OpenCL's functions with macros, and so too a kernel named `step` or `dot`. */
    static const char *const prefixes[] = {"", "_cl_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes && !state->kernel; ++i) {
        free(compiled->symbol);
        compiled->symbol = satom_format("%s%s", prefixes[i], state->request->name);
        if (!compiled->symbol)
            return NO_MEMORY();
        state->kernel = satom_opencl.clCreateKernel(state->program, compiled->symbol, NULL);
    }
    if (state->kernel)
        return SATOM_OK;
    return FAIL(SATOM_COMPILE_ERROR,
                "the source has no kernel named %.128s: it must name a SATOM_KERNEL function",
                state->request->name);
}

static satom_status collect(compilation *state, binary *compiled) {
    TRY(find_kernel(state, compiled));
    TRY(copy_code(state->program, compiled));
    return satom_opencl_read_signature(state, compiled);
}

static satom_status compile(compilation *state, binary *compiled) {
    TRY(satom_check_room_to_compile());
    TRY(write_texts(state));
    TRY(satom_opencl_build_program(state, &compiled->log));
    const satom_status status = collect(state, compiled);
    /* The log has only warnings, which would hide the message. */
    if (status != SATOM_OK)
        satom_binary_clear(compiled);
    return status;
}

satom_status satom_opencl_compile(const compile_request *request, binary *compiled) {
    compilation state = {.request = request};
    const satom_status status = compile(&state, compiled);
    if (state.kernel)
        satom_opencl.clReleaseKernel(state.kernel);
    if (state.program)
        satom_opencl.clReleaseProgram(state.program);
    free(state.source);
    free(state.options);
    return status;
}
