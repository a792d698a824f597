#define _GNU_SOURCE /* MAP_ANONYMOUS and MAP_NORESERVE */
#include "room.h"
#include "runtime.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* In MiB, with some to spare over PoCL 3.1 to 7.1. A worker has a stack and an arena of malloc's.
 */
enum { LIBRARIES = 512, WORKER = (POCL_STACK_BYTES >> 20) + 64, COMPILER = 640, LOADER = 128 };

static satom_status check_memory(size_t mebibytes, const char *purpose) {
    void *room = mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return FAIL(SATOM_OUT_OF_MEMORY,
                    "the OpenCL runtime needs %zu MiB of address space to %s, and this process "
                    "cannot have them: see `ulimit -v` and `ulimit -d`",
                    mebibytes, purpose);
    munmap(room, mebibytes << 20);
    return SATOM_OK;
}

static void *be_counted(void *missing);

/* Each thread makes the next and waits for it, so that all exist at once. */
static void make_threads(size_t *missing) {
    pthread_t next;
    if (*missing && pthread_create(&next, NULL, be_counted, missing) == 0)
        pthread_join(next, NULL);
}

static void *be_counted(void *missing) {
    --*(size_t *)missing;
    make_threads(missing);
    return NULL;
}

static satom_status check_threads(size_t threads, const char *purpose) {
    size_t missing = threads;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    make_threads(&missing);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (missing)
        return FAIL(SATOM_OUT_OF_MEMORY,
                    "the OpenCL runtime needs %zu more threads to %s, and this process can make "
                    "%zu: see `ulimit -u` and the container's limit on processes",
                    threads, purpose, threads - missing);
    return SATOM_OK;
}

static size_t count_workers(void) {
    static const char *const settings[] = {"POCL_CPU_MAX_CU_COUNT", "POCL_MAX_PTHREAD_COUNT"};
    long most = 0;
    for (size_t i = 0; i < sizeof settings / sizeof *settings; ++i) {
        const char *setting = getenv(settings[i]);
        const long count = setting ? strtol(setting, NULL, 10) : 0;
        most = count > most ? count : most;
    }
    return (size_t)(most ? most : sysconf(_SC_NPROCESSORS_ONLN));
}

/* PoCL 7 has one thread beside its workers. */
satom_status satom_check_room_to_start(void) {
    const size_t threads = count_workers() + 1;
    TRY(check_memory(LIBRARIES + threads * WORKER, "start"));
    return check_threads(threads, "start");
}

/* PoCL 7 parses its library into 300 MiB, and PoCL measures a binary in a buffer of 256. */
satom_status satom_check_room_to_compile(void) {
    return check_memory(COMPILER, "compile");
}

/* The linker is a process, which counts as a thread does, and may have a thread of its own. */
satom_status satom_check_room_to_load(void) {
    TRY(check_memory(LOADER, "load a kernel"));
    return check_threads(2, "load a kernel");
}
