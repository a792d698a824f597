/* Runs the per-item calls on POSIX threads. */
#define _POSIX_C_SOURCE 200809L
#define THREAD_CODE static __attribute__((noinline))
#define CHURNS 5000
#include "check.h"
#include "row_calls.h"

#include <pthread.h>

const char *device_name(void) {
    return "cpu";
}

int arrangements(void) {
    return 1;
}

typedef struct share {
    satom_map_view view;
    types of;
    row *rows;
    int first;
    int count;
    pthread_barrier_t *start;
} share;

static void *run_share(void *argument) {
    const share *mine = argument;
    pthread_barrier_wait(mine->start);
    for (int i = mine->first; i < mine->count; i += PEERS)
        run_row(mine->view, mine->of, &mine->rows[i]);
    return NULL;
}

void run_rows(satom_stream *stream, satom_map_view view, types of, row *rows, int count,
              int arrangement) {
    (void)stream, (void)arrangement;
    pthread_t threads[PEERS];
    share shares[PEERS];
    pthread_barrier_t start;
    CHECK(pthread_barrier_init(&start, NULL, PEERS) == 0);
    for (int i = 0; i < PEERS; ++i) {
        shares[i] = (share){view, of, rows, i, count, &start};
        CHECK(pthread_create(&threads[i], NULL, run_share, &shares[i]) == 0);
    }
    for (int i = 0; i < PEERS; ++i)
        CHECK(pthread_join(threads[i], NULL) == 0);
    pthread_barrier_destroy(&start);
}
