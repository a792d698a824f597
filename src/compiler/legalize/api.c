/* Checks the arguments of satom_legalize(), and settles its target. */
#include "legalizer.h"
#include "sized.h"

#include <stdarg.h>
#include <stdio.h>

/* Gives false, for a check to return. */
__attribute__((format(printf, 3, 4))) static bool
say(const legalizer *state, LLVMDiagnosticSeverity severity, const char *format, ...) {
    satom_lower_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    diagnose(state->context, severity, text.message);
    return false;
}

static bool read_options(legalizer *state, const satom_legalize_options *given,
                         const satom_legalize_report *report) {
    satom_legalize_options options = {0};
    if ((given && !has_struct_size(given)) || (report && !has_struct_size(report)))
        return say(state, LLVMDSError, "set `size` in the options and the report to their sizeof");
    if (given && !read_sized(&options, sizeof options, given))
        return say(state, LLVMDSError, "the options set a member that is newer than this library");
    state->target = options.target;
    state->default_scope = options.default_scope ? options.default_scope : SATOM_SYSTEM;
    return state->default_scope == SATOM_SYSTEM || state->default_scope == SATOM_DEVICE ||
           say(state, LLVMDSError, "the default scope must be system or device");
}

static bool check_module(const legalizer *state) {
    const char *mismatch = check_llvm_version();
    if (mismatch)
        return say(state, LLVMDSError, "%s", mismatch);
    const char *triple = LLVMGetTarget(state->module);
    if (*triple && strncmp(triple, "nvptx64", strlen("nvptx64")) != 0)
        return say(state, LLVMDSError,
                   "this is not a 64-bit NVPTX module: its target triple is \"%s\", and should be "
                   "like \"nvptx64-nvidia-cuda\"",
                   triple);
    if (LLVMPointerSize(state->layout) != 8)
        return say(state, LLVMDSError,
                   "this is not a 64-bit NVPTX module: its data layout has pointers of %u bytes",
                   LLVMPointerSize(state->layout));
    for (LLVMValueRef function = LLVMGetFirstFunction(state->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && !LLVMGetFirstBasicBlock(function))
            return say(state, LLVMDSError,
                       "the module was loaded lazily; read it whole, as LLVMParseBitcode2() does");
    return true;
}

static bool settle_target(legalizer *state) {
    satom_lower_error error;
    if (!state->target.sm && !has_atomics(state))
        return true;
    if (!state->target.sm && read_target_attributes(state->module, &state->target, &error))
        return say(state, LLVMDSError, "in a function's \"target-cpu\": %s", error.message);
    if (!state->target.sm)
        return say(state, LLVMDSError,
                   "no function has a \"target-cpu\", so name a target, as in -mcpu=sm_90");
    satom_target known;
    if (satom_lower_check_target(state->target, &known, &error))
        return say(state, LLVMDSError, "%s", error.message);
    if (known.sm != state->target.sm)
        say(state, LLVMDSNote, "sm_%d is not known, and is treated as sm_%d", state->target.sm,
            known.sm);
    return true;
}

satom_lower_status satom_legalize(LLVMModuleRef module, const satom_legalize_options *options,
                                  satom_legalize_report *report) {
    if (!module) /* and so no context to tell */
        return SATOM_LOWER_INVALID;
    legalizer state = {.module = module,
                       .context = LLVMGetModuleContext(module),
                       .layout = LLVMGetModuleDataLayout(module)};
    if (!read_options(&state, options, report) || !check_module(&state) || !settle_target(&state))
        return SATOM_LOWER_INVALID;
    if (!rewrite_atomics(&state))
        return SATOM_LOWER_REFUSED;

    satom_legalize_report done = {.size = sizeof done, .rewritten = state.rewritten};
    if (state.rewritten) {
        const int lowest = satom_lowest_ptx(state.target.sm);
        done.target.sm = state.target.sm;
        done.target.ptx = state.needed_ptx > lowest ? state.needed_ptx : lowest;
        if (!state.target.ptx && state.needed_ptx > lowest)
            say(&state, LLVMDSNote, "the output needs llc -mattr=+ptx%d or later",
                state.needed_ptx);
    }
    if (report)
        write_sized(report, &done, sizeof done);
    return SATOM_LOWER_OK;
}
