#include "commands.h"

#include <satom/names.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"lower", command_lower, "print the PTX, CUDA or LLVM IR of one atomic operation"},
    {"table", command_table, "show what a target has natively, emulates or refuses"},
    {"library", command_library, "print the device library, for any language to call"},
    {"devices", command_devices, "list what can run here, and why not if no GPU can"},
    {"selftest", command_selftest, "test values and ordering on this machine's hardware"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_help(FILE *stream) {
    fputs("usage: satom COMMAND [ARGUMENTS]\n\n"
          "Scoped, ordered atomics for GPU and CPU.\n\n"
          "commands:\n",
          stream);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nexamples:\n"
          "  satom lower add f32 --arch sm_90 --space global\n"
          "  satom table --arch sm_60\n"
          "  satom library --emit llvm > satom.ll\n\n"
          "`satom COMMAND --help` says more, and `satom --version` gives the version.\n"
          "The exit status is 0 if done, 1 if refused or failed, and 2 for bad usage.\n",
          stream);
}

static int run(int argc, char **argv) {
    if (argc == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcasecmp(argv[0], "help")) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (!strcmp(argv[0], "--version")) {
        printf("satom %d.%d.%d\n", SATOM_VERSION_MAJOR, SATOM_VERSION_MINOR, SATOM_VERSION_PATCH);
        return EXIT_DONE;
    }
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (!strcasecmp(argv[0], commands[i].name))
            return commands[i].run(argc, argv);

    fprintf(stderr, "satom: unknown command '%s'; the commands are", argv[0]);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stderr, "%s %s", i ? "," : "", commands[i].name);
    fputc('\n', stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    const int status = run(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "satom: cannot write the output: %s\n", strerror(errno));
    return EXIT_REFUSED;
}
