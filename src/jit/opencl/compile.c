/* Compiles a kernel with the OpenCL runtime. */
#include "compile.h"
#include "jit/source.h"
#include "room.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"

/* clang may write a shared array's address into a function that is only ever given that array. PoCL
 * gives each block its own array by rewriting the kernel alone, so all code must be in there.
 * A function with external linkage is safe, and portable.h says how source may keep one apart. */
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
    free(compiled->code);
    compiled->code = malloc(compiled->code_bytes + 1);
    if (!compiled->code)
        return NO_MEMORY();
    return OPENCL_GET(clGetProgramInfo, &compiled->code, program, SATOM_CL_PROGRAM_BINARIES);
}

/* Asked for a linked program's binary, PoCL first generates code for a block of any size, which no
 * launch uses. That takes seconds for a long program and can take minutes with many barriers, while
 * a process's first link takes half a second. */
bool satom_opencl_stays_unlinked(const kernel_needs *needs) {
    enum { FEW_BARRIERS = 6, FEW_CALLS = 1000 };
    return satom_opencl.copies_after_barriers &&
           (needs->barriers > FEW_BARRIERS || needs->calls > FEW_CALLS);
}

satom_status satom_opencl_link(void *object, void **program) {
    const opencl_runtime *cl = &satom_opencl;
    int error;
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

/* OpenCL C has no recursion, but clang accepts it, and PoCL then overflows its own stack. */
static satom_status link_program(compilation *state) {
    const char *name = state->request->name;
    binary unlinked = {0};
    const satom_status status = copy_code(state->object, &unlinked);
    if (status == SATOM_OK)
        state->needs = satom_read_needs(&unlinked, name);
    free(unlinked.code);
    TRY(status);
    if (*state->needs.recursive)
        return FAIL(SATOM_COMPILE_ERROR,
                    "%.128s does not compile: the function %s is recursive, and OpenCL C has no "
                    "recursion; write a loop",
                    name, state->needs.recursive);
    return satom_opencl_link(state->object, &state->program);
}

static void release_programs(compilation *state) {
    if (state->program)
        satom_opencl.clReleaseProgram(state->program);
    if (state->object)
        satom_opencl.clReleaseProgram(state->object);
    state->program = state->object = NULL;
}

satom_status satom_opencl_build_program(compilation *state, char **log) {
    const opencl_runtime *cl = &satom_opencl;
    const char *source = state->source;
    int error;
    if (!source || !state->options)
        return NO_MEMORY();
    release_programs(state);
    state->object = cl->clCreateProgramWithSource(cl->context, 1, &source, NULL, &error);
    TRY(satom_opencl_check(error, "clCreateProgramWithSource"));
    error =
        cl->clCompileProgram(state->object, 0, NULL, state->options, (unsigned)satom_header_count,
                             cl->headers, satom_header_names, NULL, NULL);
    const bool refused = error == SATOM_CL_COMPILE_PROGRAM_FAILURE ||
                         error == SATOM_CL_INVALID_COMPILER_OPTIONS ||
                         error == SATOM_CL_INVALID_BUILD_OPTIONS;
    satom_status status = refused ? SATOM_COMPILE_ERROR
                          : error ? satom_opencl_check(error, "clCompileProgram")
                                  : link_program(state);
    if (refused || status == SATOM_OK) {
        *log = read_log(state->object);
        status = *log ? status : NO_MEMORY();
    }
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

/* Loading tells the two kinds of binary apart by their needs, which the library's calls add to. */
static satom_status keep_code(const compilation *state, binary *compiled) {
    if (!satom_opencl_stays_unlinked(&state->needs)) {
        TRY(copy_code(state->program, compiled));
        const kernel_needs linked = satom_read_needs(compiled, compiled->symbol);
        if (!satom_opencl_stays_unlinked(&linked))
            return SATOM_OK;
    }
    return copy_code(state->object, compiled);
}

static satom_status collect(compilation *state, binary *compiled) {
    TRY(find_kernel(state, compiled));
    TRY(keep_code(state, compiled));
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
    release_programs(&state);
    free(state.source);
    free(state.options);
    return status;
}
