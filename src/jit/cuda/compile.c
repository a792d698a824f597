/* Compiles a recipe with NVRTC. */
#include "jit/signals.h"
#include "jit/source.h"
#include "nvrtc.h"

#include <stdlib.h>
#include <string.h>

/* NVRTC compiles name expressions after the source, as a file of this name. */
#define EXPRESSIONS_FILE "__nv_name_map"

enum { MAX_OWN_OPTIONS = 8 };

typedef struct compilation {
    const recipe *wanted;
    const nvrtc *nvrtc;
    char *source, *kernel, *signature;  /* the last two are name expressions */
    char *target, *toolkit, *libraries; /* options */
    const char **options;
    int option_count;
    void *program;
} compilation;

static bool has_flag(const recipe *wanted, const char *short_name, const char *long_name) {
    for (size_t i = 0; i < wanted->flag_count; ++i)
        if (satom_starts_with(wanted->flags[i], short_name) ||
            satom_starts_with(wanted->flags[i], long_name))
            return true;
    return false;
}

static satom_status write_texts(compilation *job) {
    const recipe *wanted = job->wanted;
    const char *name = wanted->name, *toolkit = job->nvrtc->headers;
    const int target = satom_nvrtc_target(job->nvrtc, wanted->sm);
    job->source = satom_translation_unit("#include <satom/signature.h>\n", wanted, "");
    job->kernel = satom_format(
        "static_cast<decltype(satom_signature::satom_of(&%s))::satom_pointer>(&%s)", name, name);
    job->signature = satom_format("decltype(satom_signature::satom_of(&%s))::satom_codes", name);
    /* For a GPU that NVRTC does not know, the driver finishes the job from PTX. */
    job->target = satom_format("-arch=%s_%d", target == wanted->sm ? "sm" : "compute", target);
    job->toolkit = satom_format("-I%s", toolkit);
    job->libraries = satom_format("-I%s/cccl", toolkit);
    job->options = calloc(wanted->flag_count + MAX_OWN_OPTIONS, sizeof *job->options);
    return job->source && job->kernel && job->signature && job->target && job->toolkit &&
                   job->libraries && job->options
               ? SATOM_OK
               : NO_MEMORY();
}

static void list_options(compilation *job) {
    const recipe *wanted = job->wanted;
    const char **next = job->options;
    for (size_t i = 0; i < wanted->flag_count; ++i)
        if (!satom_flag_is_macro(wanted->flags[i]))
            *next++ = wanted->flags[i];
    if (!has_flag(wanted, "-arch", "--gpu-architecture"))
        *next++ = job->target;
    if (!has_flag(wanted, "-std", "--std"))
        *next++ = "-std=c++17";
    if (wanted->toolkit) {
        *next++ = job->toolkit;
        *next++ = job->libraries;
    }
    /* Its cache would start the driver, and keep a second copy of what ours holds. */
    if (job->nvrtc->version >= FIRST_WITH_OWN_CACHE && !has_flag(wanted, "-no-cache", "--no-cache"))
        *next++ = "-no-cache";
    job->option_count = (int)(next - job->options);
}

/* Gives an nvrtcResult. */
static int attempt(compilation *job, const char *last_option) {
    const nvrtc *rtc = job->nvrtc;
    if (job->program)
        rtc->nvrtcDestroyProgram(&job->program);
    job->options[job->option_count] = last_option;
    int result = rtc->nvrtcCreateProgram(&job->program, job->source, "kernel", satom_header_count,
                                         satom_header_texts, satom_header_names);
    result = result ? result : rtc->nvrtcAddNameExpression(job->program, job->kernel);
    result = result ? result : rtc->nvrtcAddNameExpression(job->program, job->signature);
    return result ? result
                  : rtc->nvrtcCompileProgram(
                        job->program, job->option_count + (last_option != NULL), job->options);
}

/* Copies one of the program's outputs, and adds a terminator. Null if memory runs out. */
static char *output(const compilation *job, int (*measure)(void *, size_t *),
                    int (*copy)(void *, char *), size_t *bytes) {
    if (measure(job->program, bytes) != 0)
        *bytes = 0;
    char *copied = calloc(*bytes + 1, 1);
    if (copied && *bytes)
        copy(job->program, copied);
    return copied;
}

/* Errors in our name expressions follow from the source's own, or else mean that there is no such
 * kernel. Either way they would show the user code that is not theirs. */
static satom_status refuse(const recipe *wanted, binary *compiled) {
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
                wanted->name);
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

static satom_status collect(const compilation *job, binary *compiled) {
    const nvrtc *rtc = job->nvrtc;
    const char *symbol, *signature;
    if (rtc->nvrtcGetLoweredName(job->program, job->kernel, &symbol) != 0 ||
        rtc->nvrtcGetLoweredName(job->program, job->signature, &signature) != 0)
        return FAIL(SATOM_DEVICE_ERROR, "NVRTC gave no symbol for %.128s", job->wanted->name);
    size_t cubin_bytes = 0;
    rtc->nvrtcGetCUBINSize(job->program, &cubin_bytes);
    compiled->code =
        cubin_bytes ? output(job, rtc->nvrtcGetCUBINSize, rtc->nvrtcGetCUBIN, &compiled->code_bytes)
                    : output(job, rtc->nvrtcGetPTXSize, rtc->nvrtcGetPTX, &compiled->code_bytes);
    compiled->symbol = strdup(symbol);
    return compiled->code && compiled->symbol ? read_signature(signature, compiled) : NO_MEMORY();
}

static satom_status compile(compilation *job, binary *compiled) {
    const nvrtc *rtc = job->nvrtc;
    TRY(write_texts(job));
    list_options(job);
    /* -minimal nearly halves a small kernel's time, by leaving out textures and the runtime API.
     * The few sources that need those fail early. */
    const bool minimal = rtc->version >= FIRST_WITH_MINIMAL;
    const sigset_t mask = satom_lend_signals();
    satom_nvrtc_warm_up(rtc);
    int result = attempt(job, minimal ? "-minimal" : NULL);
    if (minimal && result != 0)
        result = attempt(job, NULL);
    satom_reclaim_signals(&mask);

    size_t log_bytes;
    compiled->log = output(job, rtc->nvrtcGetProgramLogSize, rtc->nvrtcGetProgramLog, &log_bytes);
    if (!compiled->log || result == SATOM_NVRTC_ERROR_OUT_OF_MEMORY)
        return NO_MEMORY();
    if (result == SATOM_NVRTC_ERROR_COMPILATION || result == SATOM_NVRTC_ERROR_INVALID_OPTION)
        return refuse(job->wanted, compiled);
    if (result != 0)
        return FAIL(SATOM_UNAVAILABLE, "NVRTC %d.%d failed (%s): %.256s",
                    VERSION_PARTS(rtc->version), rtc->nvrtcGetErrorString(result), compiled->log);
    return collect(job, compiled);
}

satom_status satom_cuda_compile(const recipe *wanted, binary *compiled) {
    compilation job = {.wanted = wanted, .nvrtc = wanted->nvrtc};
    const satom_status status = compile(&job, compiled);
    if (job.program)
        job.nvrtc->nvrtcDestroyProgram(&job.program);
    char *const texts[] = {job.source, job.kernel,  job.signature,
                           job.target, job.toolkit, job.libraries};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i)
        free(texts[i]);
    free((void *)job.options);
    return status;
}
