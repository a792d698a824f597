/* The two things that the program can show. Each checks its counts, and gives the exit status. */
#ifndef DEMOS_H
#define DEMOS_H

#include "devices.h"

/* Times each method, on even and on skewed bytes. */
int compare_methods(const struct device *device);

/* Draws a histogram of the file's bytes. */
int count_file(const struct device *device, const char *path);

int fail(const char *subject, const char *cause);

#endif
