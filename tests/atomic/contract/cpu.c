/* Runs the contract's checks on the CPU. This file is compiled as C and as C++. */
#include "concurrent.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4 };

static struct contended shared_cells;
static unsigned next_item;

static void *work(void *unused) {
    for (unsigned item; (item = satom_fetch_add(&next_item, 1, SATOM_RELAXED, DEV)) < WORK_ITEMS;)
        contend(&shared_cells, item);
    return unused;
}

int main(void) {
    struct cells private_cells;
    const int serial = check_serial(&private_cells);

    pthread_t threads[THREADS];
    prepare_contended(&shared_cells);
    for (int i = 0; i < THREADS; ++i)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (int i = 0; i < THREADS; ++i)
        pthread_join(threads[i], NULL);
    const int concurrent = check_contended(&shared_cells);

    printf("failing lines: serial.h %d, concurrent.h %d\n", serial, concurrent);
    return serial || concurrent;
}
