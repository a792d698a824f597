/* Forks at awkward moments. A hang ends in the test's timeout, or in a child's alarm. */
#define _GNU_SOURCE
#include <satom/atomic.h>
#include <satom/scatter.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 200 };

static satom_stream *stream;
static int forks;

static void require(int holds) {
    if (!holds)
        abort();
}

static void add_one(void) {
    int64_t out = 0, index = 0, one = 1;
    const satom_scatter_request request = {.size = sizeof request,
                                           .op = SATOM_SCATTER_ADD,
                                           .type = SATOM_I64,
                                           .index_type = SATOM_I64,
                                           .width = 1,
                                           .cells = 1,
                                           .out = &out,
                                           .count = 1,
                                           .index = &index,
                                           .values = &one};
    require(satom_scatter(stream, &request) == SATOM_OK && out == 1);
}

static void fork_and_add(void) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(10);
        add_one();
        _exit(0);
    }
    int ending;
    require(waitpid(child, &ending, 0) == child && ending == 0);
    satom_store_add(&forks, 1, SATOM_RELAXED, SATOM_DEVICE);
}

static void *keep_calling(void *step) {
    while (satom_load(&forks, SATOM_RELAXED, SATOM_DEVICE) < FORKS)
        (*(void (**)(void))step)();
    return NULL;
}

static void fork_beside(void (*step)(void)) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, keep_calling, &step) == 0);
    for (int i = 0; i < FORKS; ++i)
        fork_and_add();
    pthread_join(thread, NULL);
}

/* Stands for a library that is loaded before satom, and holds its mutex across each fork. */
static pthread_mutex_t others = PTHREAD_MUTEX_INITIALIZER;
static int is_wanted;

static void lock_others(void) {
    satom_store(&is_wanted, 1, SATOM_RELAXED, SATOM_DEVICE);
    pthread_mutex_lock(&others);
    satom_store(&is_wanted, 0, SATOM_RELAXED, SATOM_DEVICE);
}

static void unlock_others(void) {
    pthread_mutex_unlock(&others);
}

static void load_other_library(void) {
    pthread_atfork(lock_others, unlock_others, unlock_others);
}
__attribute__((used, section(".preinit_array"))) static void (*early)(void) = load_other_library;

static void add_under_others(void) {
    if (satom_load(&is_wanted, SATOM_RELAXED, SATOM_DEVICE))
        return;
    pthread_mutex_lock(&others);
    add_one();
    pthread_mutex_unlock(&others);
}

static void set_timer(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
}

static void fork_in_handler(int number) {
    (void)number;
    fork_and_add();
    if (satom_load(&forks, SATOM_RELAXED, SATOM_DEVICE) < FORKS)
        set_timer();
}

int main(int count, char **words) {
    satom_device *cpu;
    require(count == 2 && satom_device_open("cpu", &cpu) == SATOM_OK &&
            satom_stream_create(cpu, &stream) == SATOM_OK);
    if (strcmp(words[1], "thread") == 0) {
        fork_beside(add_one);
    } else if (strcmp(words[1], "mutex") == 0) {
        fork_beside(add_under_others);
    } else {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_in_handler}, NULL);
        set_timer();
        keep_calling(&(void (*)(void)){add_one});
    }
    return 0;
}
