/* satom selftest: values and ordering on this machine's hardware. */
#include "commands.h"

#include "tools/selftest/selftest.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: satom selftest [--device D]... [--json]\n\n"
    "Tests the values and the ordering of satom's atomics on this machine's hardware, and prints\n"
    "a report that can go into a bug report. It takes under a minute.\n\n"
    "  --device D   cpu or cuda:N; the default is the CPU and one GPU of each model\n"
    "  --json       print every test's result as JSON\n\n"
    "The exit status is 1 if a test failed, or if a device that you named could not be tested.\n";

static int suggest_help(void) {
    fputs("See `satom selftest --help`.\n", stderr);
    return EXIT_USAGE;
}

static int test_and_report(const char *const *devices, int count, bool as_json) {
    if (isatty(STDERR_FILENO))
        fputs("Testing, which takes under a minute.\n", stderr);
    const struct report *report = run_selftest(devices, count);
    if (!report) {
        fprintf(stderr, "satom: cannot start the self-test: %s\n", strerror(errno));
        return EXIT_REFUSED;
    }
    if (*report->bad_name.text) {
        fprintf(stderr, "satom: %s\n", report->bad_name.text);
        return suggest_help();
    }
    (as_json ? print_report_as_json : print_report)(stdout, report);
    return overall_verdict(report) == FAILED ? EXIT_REFUSED : EXIT_DONE;
}

static const char *lower_case(char *text) {
    for (char *letter = text; *letter; ++letter)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

int command_selftest(int argc, char **argv) {
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static char program[] = "satom"; /* starts getopt's own messages */
    argv[0] = program;
    const char *devices[MOST_DEVICES];
    int count = 0;
    bool as_json = false;
    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        if (code == 'h') {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (code == '?')
            return suggest_help();
        if (code == 'j') {
            as_json = true;
        } else if (count < MOST_DEVICES) {
            devices[count++] = lower_case(optarg);
        } else {
            fprintf(stderr, "satom: at most %d devices can be named\n", MOST_DEVICES);
            return suggest_help();
        }
    }
    if (optind < argc) {
        fprintf(stderr, "satom: unexpected argument '%s'; name a device with --device\n",
                argv[optind]);
        return suggest_help();
    }
    return test_and_report(devices, count, as_json);
}
