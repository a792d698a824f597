/* satom-legalize: satom_legalize() on a file. */
#include "../default_scope.h"
#include "files.h"

#include <satom/legalize.h>

#include <getopt.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_REFUSED = 1, EXIT_USAGE = 2, KEEP_GOING = -1 };

static const char help[] =
    "usage: satom-legalize IN --arch ARCH [--ptx VERSION] [--default-scope SCOPE] [-o OUT]\n\n"
    "Rewrites every atomic load, store, atomicrmw, cmpxchg and fence of an NVPTX module\n"
    "as inline PTX that keeps its order, syncscope and address space.\n\n"
    "  IN             LLVM IR as text or bitcode; - is standard input\n"
    "  --arch ARCH    sm_90, sm_90a, compute_90, 90 or 9.0; from sm_50 on\n"
    "  --ptx VERSION  the PTX ISA version that llc will be given, such as 8.3 (default:\n"
    "                 llc's own, which is the target's oldest; a note says if that is too old)\n"
    "  --default-scope SCOPE\n"
    "                 of an instruction without a syncscope: system (the default), or device\n"
    "                 if none of them synchronizes with the host or another GPU\n"
    "  -o OUT         bitcode if OUT ends in .bc, else text (default: standard output)\n\n"
    "examples:\n"
    "  satom-legalize kernel.ll --arch sm_61 | llc -mcpu=sm_61 -o kernel.ptx\n"
    "  satom-legalize kernel.bc --arch sm_90 --ptx 8.6 -o legal.bc\n\n"
    "If an instruction cannot be lowered, it is named with its function, and nothing is\n"
    "written. The exit status is 0 if done, 1 if refused or failed, and 2 for bad usage.\n";

typedef struct arguments {
    const char *input;
    const char *output;
    satom_legalize_options options;
} arguments;

static int usage_error(const char *message) {
    if (message)
        fprintf(stderr, "satom-legalize: %s\n", message);
    fputs("See `satom-legalize --help`.\n", stderr);
    return EXIT_USAGE;
}

static int read_arguments(int argc, char **argv, arguments *given) {
    static const struct option options[] = {
        {"arch", required_argument, NULL, 'a'},
        {"ptx", required_argument, NULL, 'p'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {"default-scope", required_argument, NULL, 's'},
        {0},
    };
    satom_lower_error error;
    for (int code; (code = getopt_long(argc, argv, "o:h", options, NULL)) >= 0;) {
        switch (code) {
        case 'a':
            if (satom_lower_parse(SATOM_LOWER_ARCHITECTURES, optarg, &given->options.target.sm,
                                  &error))
                return usage_error(error.message);
            break;
        case 'p':
            if (satom_lower_parse(SATOM_LOWER_PTX_VERSIONS, optarg, &given->options.target.ptx,
                                  &error))
                return usage_error(error.message);
            break;
        case 's':
            if (parse_default_scope(optarg, &given->options.default_scope, &error))
                return usage_error(error.message);
            break;
        case 'o':
            given->output = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_DONE;
        case 'v':
            printf("satom-legalize %d.%d.%d\n", SATOM_VERSION_MAJOR, SATOM_VERSION_MINOR,
                   SATOM_VERSION_PATCH);
            return EXIT_DONE;
        default: /* getopt_long() has said what is wrong */
            return usage_error(NULL);
        }
    }
    if (optind + 1 != argc)
        return usage_error("name one input file, or - for standard input");
    given->input = argv[optind];
    return given->options.target.sm ? KEEP_GOING : usage_error("name a target, as in --arch sm_90");
}

static void print_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unused) {
    (void)unused;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    fprintf(stderr, "%s: %s\n",
            LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError ? "error" : "note", text);
    LLVMDisposeMessage(text);
}

static bool legalize_file(LLVMContextRef context, const arguments *given) {
    LLVMModuleRef module = read_module(context, given->input);
    if (!module)
        return false;
    LLVMContextSetDiagnosticHandler(context, print_diagnostic, NULL);
    const bool done = satom_legalize(module, &given->options, NULL) == SATOM_LOWER_OK &&
                      write_module(module, given->output);
    LLVMDisposeModule(module);
    return done;
}

int main(int argc, char **argv) {
    arguments given = {.output = "-", .options = {.size = sizeof given.options}};
    const int status = read_arguments(argc, argv, &given);
    if (status != KEEP_GOING)
        return status;
    LLVMContextRef context = LLVMContextCreate();
    const bool done = legalize_file(context, &given);
    LLVMContextDispose(context);
    return done ? EXIT_DONE : EXIT_REFUSED;
}
