#include "threads.h"
#include "elements.h"

/* Waking a thread costs about as much as this many elements. */
enum { ELEMENTS_PER_THREAD = 1 << 15 };

/* Declared here because only the compiler's own <omp.h> will do, and other tools lack it. */
int omp_get_max_threads(void);

/* libgomp's threads do not survive a fork, and the child would wait for them for ever. */
static bool threads_lost;

static void note_fork(void) {
    threads_lost = true;
}

/* At load, because the program may start those threads itself before satom does. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

int satom_default_threads(void) {
#ifdef _OPENMP
    return LESSER(omp_get_max_threads(), MAX_THREADS);
#else
    return 1;
#endif
}

int satom_team_size(const satom_stream *stream, uint64_t elements) {
    const uint64_t worthwhile = elements / ELEMENTS_PER_THREAD;
    if (worthwhile < 2 || threads_lost)
        return 1;
    const int allowed = stream->threads ? stream->threads : satom_default_threads();
    return (int)LESSER(worthwhile, (uint64_t)allowed);
}

void satom_run_team(int team_size, void (*work)(void *job, worker me), void *job) {
    if (team_size == 1) {
        work(job, (worker){0, 1});
        return;
    }
    /* A loop, since OpenMP may grant fewer threads than were asked for. */
#pragma omp parallel for num_threads(team_size) schedule(static)
    for (int number = 0; number < team_size; ++number)
        work(job, (worker){number, team_size});
}
