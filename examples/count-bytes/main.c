/* count-bytes [FILE]: counts bytes by value, on the GPU if there is one, and else on CPU threads.
 */
#include "demos.h"

#include <stdio.h>

int fail(const char *subject, const char *cause) {
    fprintf(stderr, "count-bytes: %s: %s\n", subject, cause);
    return 1;
}

int main(int argc, char **argv) {
    if (argc > 2) {
        fputs("usage: count-bytes [FILE]\n", stderr);
        return 2;
    }
    struct device device;
    const char *why_not = open_gpu(&device);
    if (why_not)
        open_cpu(&device);
    printf("device:     %s, %s", device.name, device.description);
    if (why_not)
        printf(" (no GPU: %s)", why_not);
    puts("\n");

    const int status = argc == 2 ? count_file(&device, argv[1]) : compare_methods(&device);
    if (status == 0)
        puts("check:      ok, equal to a serial count");
    return status;
}
