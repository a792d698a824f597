/* The report, for people and as JSON. docs/selftest.md describes both. */
#include "report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

enum { JSON_FORMAT = 1, MOST_FAILURES_SHOWN = 8 };

int count_verdicts(const struct section *section, enum verdict verdict) {
    int count = 0;
    for (int i = 0; i < section->count; ++i)
        count += section->tests[i].verdict == verdict;
    return count;
}

enum verdict overall_verdict(const struct report *report) {
    for (int i = 0; i < report->count; ++i)
        if (report->devices[i].verdict == FAILED)
            return FAILED;
    return PASSED;
}

static const char *system_name(void) {
    static char text[sizeof(struct utsname)];
    struct utsname system;
    uname(&system);
    snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.machine);
    return text;
}

/* For people */

static void print_failures(FILE *stream, const struct section *section) {
    int failures = 0;
    for (int i = 0; i < section->count; ++i) {
        const struct outcome *test = &section->tests[i];
        if (test->verdict == FAILED && ++failures <= MOST_FAILURES_SHOWN)
            fprintf(stream, "    FAILED %s: %s\n", test->name,
                    *test->detail.text ? test->detail.text : "did not finish");
    }
    if (failures > MOST_FAILURES_SHOWN)
        fprintf(stream, "    and %d more, which --json lists\n", failures - MOST_FAILURES_SHOWN);
}

/* Names that agree up to a comma, as "IRIW, CAS loops" and "IRIW, native updates", share a line. */
static void print_inconclusive(FILE *stream, const struct section *section) {
    const char *previous = "";
    for (int i = 0; i < section->count; ++i) {
        if (section->tests[i].verdict != INCONCLUSIVE)
            continue;
        const char *name = section->tests[i].name;
        const int family = (int)strcspn(name, ",");
        if (strncmp(previous, name, (size_t)family + 1) == 0)
            fputs(name + family, stream);
        else
            fprintf(stream, "%s    inconclusive %.*s%s%s", *previous ? "\n" : "", family, name,
                    name[family] ? ":" : "", name + family + (name[family] != '\0'));
        previous = name;
    }
    fputs(*previous ? "\n" : "", stream);
}

static void print_reasons_to_skip(FILE *stream, const struct section *section) {
    const char *previous = "";
    for (int i = 0; i < section->count; ++i) {
        const struct outcome *test = &section->tests[i];
        if (test->verdict != SKIPPED || strcmp(previous, test->detail.text) == 0)
            continue;
        previous = test->detail.text;
        fprintf(stream, "    skipped: %s\n", previous);
    }
}

static void print_section(FILE *stream, const char *title, const struct section *section) {
    if (section->count == 0)
        return;
    fprintf(stream, "  %s: %d passed", title, count_verdicts(section, PASSED));
    for (enum verdict verdict = INCONCLUSIVE; verdict < VERDICTS; ++verdict)
        if (count_verdicts(section, verdict) != 0)
            fprintf(stream, ", %d %s", count_verdicts(section, verdict), verdict_word(verdict));
    fputc('\n', stream);
    print_failures(stream, section);
    print_inconclusive(stream, section);
    print_reasons_to_skip(stream, section);
}

static void print_device(FILE *stream, const struct device_report *device) {
    fprintf(stream, "\n%s: %s", device->name, verdict_word(device->verdict));
    if (device->values.count != 0)
        fprintf(stream, " in %.1f s", device->seconds);
    if (device->sm != 0)
        fprintf(stream, "\n  %s, sm_%d, %d multiprocessors", device->model, device->sm,
                device->processors);
    else if (*device->model)
        fprintf(stream, "\n  %s, %d processors", device->model, device->processors);
    if (device->driver_version != 0)
        fprintf(stream, ", driver for CUDA %d.%d", device->driver_version / 1000,
                device->driver_version % 1000 / 10);
    if (device->compiled_for_sm != 0)
        fprintf(stream, ", code for sm_%d", device->compiled_for_sm);
    fputc('\n', stream);
    print_section(stream, "values", &device->values);
    print_section(stream, "divergence", &device->divergence);
    print_section(stream, "litmus", &device->litmus);
    if (*device->error.text)
        fprintf(stream, "  %s: %s\n", device->values.count ? "stopped early" : "not tested",
                device->error.text);
}

void print_report(FILE *stream, const struct report *report) {
    fprintf(stream, "satom %s, built by %s and %s%s, on %s\n", SELFTEST_VERSION,
            SELFTEST_C_COMPILER, *SELFTEST_NVCC ? "nvcc " : "no nvcc", SELFTEST_NVCC,
            system_name());
    for (int i = 0; i < report->count; ++i)
        print_device(stream, &report->devices[i]);
    fprintf(stream, "\nresult: %s\n", verdict_word(overall_verdict(report)));
}

/* As JSON */

/* Prints `"key": "text"`, or null for an empty text. */
static void print_text(FILE *stream, const char *key, const char *text) {
    fprintf(stream, "\"%s\": %s", key, *text ? "\"" : "null");
    for (const unsigned char *at = (const unsigned char *)text; *at; ++at) {
        const bool plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
        fprintf(stream, plain ? "%c" : "\\u%04x", *at);
    }
    fputs(*text ? "\"" : "", stream);
}

static void print_json_section(FILE *stream, const char *key, const struct section *section,
                               bool has_counts) {
    fprintf(stream, ",\n   \"%s\": [", key);
    for (int i = 0; i < section->count; ++i) {
        const struct outcome *test = &section->tests[i];
        fputs(i ? ",\n    {" : "\n    {", stream);
        print_text(stream, "name", test->name);
        fprintf(stream, ", \"result\": \"%s\", ", verdict_word(test->verdict));
        print_text(stream, "detail", test->detail.text);
        if (has_counts)
            fprintf(stream,
                    ", \"instances\": %" PRIu64 ", \"forbidden\": %" PRIu64
                    ", \"twin_instances\": %" PRIu64 ", \"twin_weak\": %" PRIu64,
                    test->counts.ordered.instances, test->counts.ordered.weak,
                    test->counts.twin.instances, test->counts.twin.weak);
        fputc('}', stream);
    }
    fputc(']', stream);
}

static void print_json_device(FILE *stream, const struct device_report *device) {
    print_text(stream, "name", device->name);
    fprintf(stream, ", \"result\": \"%s\", \"seconds\": %.1f, ", verdict_word(device->verdict),
            device->seconds);
    print_text(stream, "error", device->error.text);
    fputs(",\n   ", stream);
    print_text(stream, "model", device->model);
    fprintf(stream,
            ", \"processors\": %d, \"sm\": %d, \"compiled_for_sm\": %d, \"driver_version\": %d",
            device->processors, device->sm, device->compiled_for_sm, device->driver_version);
    print_json_section(stream, "values", &device->values, false);
    print_json_section(stream, "divergence", &device->divergence, false);
    print_json_section(stream, "litmus", &device->litmus, true);
}

void print_report_as_json(FILE *stream, const struct report *report) {
    const char *const facts[][2] = {{"result", verdict_word(overall_verdict(report))},
                                    {"version", SELFTEST_VERSION},
                                    {"c_compiler", SELFTEST_C_COMPILER},
                                    {"nvcc", SELFTEST_NVCC},
                                    {"system", system_name()}};
    fprintf(stream, "{\"format\": %d", JSON_FORMAT);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; ++i) {
        fputs(",\n ", stream);
        print_text(stream, facts[i][0], facts[i][1]);
    }
    fputs(",\n \"devices\": [", stream);
    for (int i = 0; i < report->count; ++i) {
        fputs(i ? ",\n  {" : "\n  {", stream);
        print_json_device(stream, &report->devices[i]);
        fputc('}', stream);
    }
    fputs("]}\n", stream);
}
