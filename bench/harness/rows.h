/* Prints a benchmark's rows in the format of datafile.py. C needs _GNU_SOURCE for it. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The exit status of a program that this machine cannot run. */
enum { LEFT_OUT = 77 };

static const char *table_title = "";

/* `columns` has tabs between its names. */
static inline void start_table(const char *title, const char *unit, const char *columns) {
    table_title = title;
    printf("# %s\t%s\t%s\n", title, unit, columns);
}

/* Whether the table's title, followed by this name, holds the filter. */
static inline bool is_wanted(const char *name) {
    const char *filter = getenv("SATOM_FILTER");
    char text[512];
    snprintf(text, sizeof text, "%s %s", table_title, name);
    return !filter || strcasestr(text, filter);
}

static inline bool with_peers(void) {
    return !getenv("SATOM_NO_PEERS");
}

/* A figure of 0 stands for one that was not measured. */
static inline void print_row(const char *name, const char *variant, const double *figures,
                             size_t count) {
    printf("%s\t%s", name, variant);
    for (size_t i = 0; i < count; ++i)
        if (figures[i] > 0)
            printf("\t%g", figures[i]);
        else
            putchar('\t');
    putchar('\n');
    fflush(stdout);
}

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline int compare_times(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static inline double median(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

#ifdef __cplusplus
#include <string>
#include <vector>

inline void print_row(const std::string &name, const char *variant,
                      const std::vector<double> &figures) {
    print_row(name.c_str(), variant, figures.data(), figures.size());
}
#endif

#endif
