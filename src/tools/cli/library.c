#include "arguments.h"
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>

static const command_syntax library_syntax = {
    .command = "library",
    .options = OPTION_BIT(ARCH) | OPTION_BIT(PTX) | OPTION_BIT(EMIT),
    .formats = FORMAT_BIT(PTX) | FORMAT_BIT(LLVM) | FORMAT_BIT(HEADER) | FORMAT_BIT(LIBSPIRV),
    .help = "usage: satom library --emit llvm|ptx|header|libspirv [--arch ARCH] [--ptx VERSION]\n\n"
            "Prints the device library: a function with a C name for every operation and type,\n"
            "which takes its order and scope as run-time values.\n\n"
            "  --emit FORMAT  llvm      one LLVM IR module for every target\n"
            "                 ptx       a PTX module for the target that --arch names\n"
            "                 header    the declarations, for C, CUDA and OpenCL C\n"
            "                 libspirv  LLVM IR with SYCL's __spirv_ atomics and barriers, for\n"
            "                           every target, to link over DPC++'s own\n"
            "  --arch ARCH    sm_90, sm_90a, compute_90, 90 or 9.0; from sm_50 on\n"
            "  --ptx VERSION  the PTX ISA version to keep to (default: 8.4, or the target's\n"
            "                 lowest if that is higher); llc needs -mattr=+ptx84 to match\n\n"
            "examples:\n"
            "  satom library --emit header > satom_device.h\n"
            "  satom library --emit llvm | llvm-as -o satom.bc\n"
            "  satom library --emit ptx --arch sm_80 > satom.ptx\n"
            "  satom library --emit libspirv |\n"
            "      llvm-link /dev/null --override STOCK.bc --override - -o libspirv.bc\n",
};

static int print_library(satom_target target, int format) {
    satom_lower_error error;
    size_t length;
    if (satom_lower_library(target, format, NULL, 0, &length, &error) != SATOM_LOWER_SHORT_BUFFER)
        return refusal(&error);
    char *text = malloc(length + 1);
    if (!text)
        return refusal(&(satom_lower_error){"out of memory"});
    const int failed = satom_lower_library(target, format, text, length + 1, NULL, &error);
    fputs(text, stdout);
    free(text);
    return failed ? refusal(&error) : EXIT_DONE;
}

int command_library(int argc, char **argv) {
    arguments given;
    int status = read_arguments(&library_syntax, argc, argv, &given);
    if (status != KEEP_GOING)
        return status;
    const int format = given.options.format;
    const int has_arch = (given.given & OPTION_BIT(ARCH)) != 0;
    if (format == SATOM_LOWER_PTX && !has_arch)
        return usage_error(&library_syntax,
                           "PTX needs a target, as in --arch sm_90; --emit llvm serves them all");
    status = has_arch ? check_target(given.request.target) : KEEP_GOING;
    return status != KEEP_GOING ? status : print_library(given.request.target, format);
}
