#include "demos.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 20, BAR_WIDTH = 50 };

static void draw_row(const char *label, satom_u64 count, satom_u64 most) {
    printf("%-10s %12llu ", label, count);
    for (satom_u64 column = 0; column * most < count * BAR_WIDTH; ++column)
        putchar('#');
    putchar('\n');
}

/* The most frequent values, from the top down. */
static void draw(struct tally left) {
    satom_u64 most = 0, others = 0;
    for (int row = 0; row < BYTE_VALUES; ++row) {
        int top = 0;
        for (int value = 1; value < BYTE_VALUES; ++value)
            top = left.totals[value] > left.totals[top] ? value : top;
        most = row == 0 ? left.totals[top] : most;
        char label[16];
        snprintf(label, sizeof label, isprint(top) ? "0x%02x '%c'" : "0x%02x", top, top);
        if (row >= ROWS)
            others += left.totals[top];
        else if (left.totals[top])
            draw_row(label, left.totals[top], most);
        left.totals[top] = 0;
    }
    if (others)
        printf("%-10s %12llu\n", "others", others);
}

int count_file(const struct device *device, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail(path, strerror(errno));

    static unsigned char piece[PIECE_BYTES];
    struct tally tally = {0}, serial = {0};
    satom_u64 bytes = 0;
    const char *problem = NULL;
    while (!problem && !feof(file)) {
        const size_t size = fread(piece, 1, sizeof piece, file);
        if (ferror(file)) {
            problem = strerror(errno);
            break;
        }
        problem = device->count(&tally, SCOPED, piece, size);
        for (size_t i = 0; i < size; ++i)
            serial.totals[piece[i]]++;
        bytes += size;
    }
    fclose(file);
    if (problem)
        return fail(path, problem);

    draw(tally);
    printf("\nfile:       %s, %llu bytes\n", path, bytes);
    printf("throughput: %.3g GB/s\n", bytes ? (double)bytes / tally.seconds * 1e-9 : 0);
    if (memcmp(tally.totals, serial.totals, sizeof tally.totals) != 0)
        return fail(device->name, "the counts differ from a serial count");
    return 0;
}
