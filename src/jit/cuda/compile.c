/* Compiles a kernel with NVRTC. */
#include "jit/signals.h"
#include "jit/source.h"
#include "nvrtc.h"

#include <stdlib.h>
#include <string.h>

/* NVRTC compiles name expressions after the source, as a file of this name. */
#define EXPRESSIONS_FILE "__nv_name_map"

enum { MAX_OWN_OPTIONS = 8 };

typedef struct compilation {
    const compile_request *request;
    const nvrtc *nvrtc;
    char *source, *kernel, *signature;  /* the last two are name expressions */
    char *target, *toolkit, *libraries; /* options */
    const char **options;
    int option_count;
    void *program;
} compilation;

static bool has_flag(const compile_request *request, const char *short_name,
                     const char *long_name) {
    for (size_t i = 0; i < request->flag_count; ++i)
        if (satom_starts_with(request->flags[i], short_name) ||
            satom_starts_with(request->flags[i], long_name))
            return true;
    return false;
}

static satom_status write_texts(compilation *state) {
    const compile_request *request = state->request;
    const char *name = request->name, *toolkit = state->nvrtc->headers;
    const int target = satom_nvrtc_target(state->nvrtc, request->sm);
    state->source = satom_translation_unit("#include <satom/signature.h>\n", request, "");
    state->kernel = satom_format(
        "static_cast<decltype(satom_signature::satom_of(&%s))::satom_pointer>(&%s)", name, name);
    state->signature = satom_format("decltype(satom_signature::satom_of(&%s))::satom_codes", name);
    /* For a GPU that NVRTC does not know, the driver finishes the job from PTX. */
    state->target = satom_format("-arch=%s_%d", target == request->sm ? "sm" : "compute", target);
    state->toolkit = satom_format("-I%s", toolkit);
    state->libraries = satom_format("-I%s/cccl", toolkit);
    state->options = calloc(request->flag_count + MAX_OWN_OPTIONS, sizeof *state->options);
    return state->source && state->kernel && state->signature && state->target && state->toolkit &&
                   state->libraries && state->options
               ? SATOM_OK
               : NO_MEMORY();
}

static void list_options(compilation *state) {
    const compile_request *request = state->request;
    const char **next = state->options;
    for (size_t i = 0; i < request->flag_count; ++i)
        if (!satom_flag_is_macro(request->flags[i]))
            *next++ = request->flags[i];
    if (!has_flag(request, "-arch", "--gpu-architecture"))
        *next++ = state->target;
    if (!has_flag(request, "-std", "--std"))
        *next++ = "-std=c++17";
    if (request->toolkit) {
        *next++ = state->toolkit;
        *next++ = state->libraries;
    }
    /* Its cache would start the driver, and keep a second copy of what ours holds. */
    if (state->nvrtc->version >= FIRST_WITH_OWN_CACHE &&
        !has_flag(request, "-no-cache", "--no-cache"))
        *next++ = "-no-cache";
    state->option_count = (int)(next - state->options);
}

/* Gives an nvrtcResult. */
static int attempt(compilation *state, const char *last_option) {
    const nvrtc *rtc = state->nvrtc;
    if (state->program)
        rtc->nvrtcDestroyProgram(&state->program);
    state->options[state->option_count] = last_option;
    int result =
        rtc->nvrtcCreateProgram(&state->program, state->source, "kernel", satom_header_count,
                                satom_header_texts, satom_header_names);
    result = result ? result : rtc->nvrtcAddNameExpression(state->program, state->kernel);
    result = result ? result : rtc->nvrtcAddNameExpression(state->program, state->signature);
    return result ? result
                  : rtc->nvrtcCompileProgram(state->program,
                                             state->option_count + (last_option != NULL),
                                             state->options);
}

/* Copies one of the program's outputs, and adds a terminator. Null if memory runs out. */
static char *output(const compilation *state, int (*measure)(void *, size_t *),
                    int (*copy)(void *, char *), size_t *bytes) {
    if (measure(state->program, bytes) != 0)
        *bytes = 0;
    char *copied = calloc(*bytes + 1, 1);
    if (copied && *bytes)
        copy(state->program, copied);
    return copied;
}

/* Errors in our name expressions follow from the source's own, or else mean that there is no such
 * kernel. Either way they would show the user code that is not theirs. */
static satom_status refuse(const compile_request *request, binary *compiled) {
    char *ours = strstr(compiled->log, EXPRESSIONS_FILE "(");
    if (!ours)
        return SATOM_COMPILE_ERROR;
    *ours = '\0';
    if (strstr(compiled->log, "error:") || strstr(compiled->log, "error #"))
        return SATOM_COMPILE_ERROR;
    satom_binary_clear(compiled);
    return FAIL(SATOM_COMPILE_ERROR,
                "the source has no kernel named %.128s: it must name exactly one SATOM_KERNEL or "
                "__global__ function, with any namespace and template arguments",
                request->name);
}

/* In a mangled name, the unsigned long 7 is "Lm7E". built_in/satom/signature.h has the layout. */
static satom_status read_signature(const char *mangled, binary *compiled) {
    compiled->parameters = calloc(strlen(mangled), sizeof(parameter));
    if (!compiled->parameters)
        return NO_MEMORY();
    for (const char *at = mangled; (at = strstr(at, "Lm")); ++at) {
        const uint64_t code = strtoull(at + strlen("Lm"), NULL, 10);
        const int type = (int)((uint32_t)code >> 2);
        compiled->parameters[compiled->parameter_count++] =
            (parameter){.is_pointer = code & 1,
                        .is_const = code >> 1 & 1,
                        .type = type,
                        .bytes = code & 1 ? (uint32_t)SATOM_BYTES(type) : (uint32_t)(code >> 32)};
    }
    return SATOM_OK;
}

static satom_status collect(const compilation *state, binary *compiled) {
    const nvrtc *rtc = state->nvrtc;
    const char *symbol, *signature;
    if (rtc->nvrtcGetLoweredName(state->program, state->kernel, &symbol) != 0 ||
        rtc->nvrtcGetLoweredName(state->program, state->signature, &signature) != 0)
        return FAIL(SATOM_DEVICE_ERROR, "NVRTC gave no symbol for %.128s", state->request->name);
    size_t cubin_bytes = 0;
    rtc->nvrtcGetCUBINSize(state->program, &cubin_bytes);
    compiled->code =
        cubin_bytes
            ? output(state, rtc->nvrtcGetCUBINSize, rtc->nvrtcGetCUBIN, &compiled->code_bytes)
            : output(state, rtc->nvrtcGetPTXSize, rtc->nvrtcGetPTX, &compiled->code_bytes);
    compiled->symbol = strdup(symbol);
    return compiled->code && compiled->symbol ? read_signature(signature, compiled) : NO_MEMORY();
}

static satom_status compile(compilation *state, binary *compiled) {
    const nvrtc *rtc = state->nvrtc;
    TRY(write_texts(state));
    list_options(state);
    /* -minimal nearly halves a small kernel's time, by leaving out textures and the runtime API.
     * The few sources that need those fail early. */
    const bool minimal = rtc->version >= FIRST_WITH_MINIMAL;
    const sigset_t mask = satom_lend_signals();
    satom_nvrtc_warm_up(rtc);
    int result = attempt(state, minimal ? "-minimal" : NULL);
    if (minimal && result != 0)
        result = attempt(state, NULL);
    satom_reclaim_signals(&mask);

    size_t log_bytes;
    compiled->log = output(state, rtc->nvrtcGetProgramLogSize, rtc->nvrtcGetProgramLog, &log_bytes);
    if (!compiled->log || result == SATOM_NVRTC_ERROR_OUT_OF_MEMORY)
        return NO_MEMORY();
    if (result == SATOM_NVRTC_ERROR_COMPILATION || result == SATOM_NVRTC_ERROR_INVALID_OPTION)
        return refuse(state->request, compiled);
    if (result != 0)
        return FAIL(SATOM_UNAVAILABLE, "NVRTC %d.%d failed (%s): %.256s",
                    VERSION_PARTS(rtc->version), rtc->nvrtcGetErrorString(result), compiled->log);
    return collect(state, compiled);
}

satom_status satom_cuda_compile(const compile_request *request, binary *compiled) {
    compilation state = {.request = request, .nvrtc = request->nvrtc};
    const satom_status status = compile(&state, compiled);
    if (state.program)
        state.nvrtc->nvrtcDestroyProgram(&state.program);
    char *const texts[] = {state.source, state.kernel,  state.signature,
                           state.target, state.toolkit, state.libraries};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i)
        free(texts[i]);
    free((void *)state.options);
    return status;
}
