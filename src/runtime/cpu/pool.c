#define _GNU_SOURCE
#include "pool.h"
#include "interrupt.h"
#include "runtime/sizes.h"

#include <satom/atomic.h>

#include <sched.h>
#include <signal.h>
#include <time.h>

/* A call's stages, and the calls of a loop, follow each other faster than a sleeper wakes. */
enum { SPIN_MICROSECONDS = 1000, SPINS_PER_CLOCK = 64 };

struct helper {
    /* Whoever takes this has the task: the helper, or the caller who takes it back. */
    _Alignas(CACHE_LINE) sem_t offered;
    sem_t finished;
    task *run;
    void *context;
    int number;
    helper *next_idle;
};

/* The critical section guards it. */
static struct {
    unsigned generation; /* of the process that has these threads */
    int slots_used;
    helper *idle;
    helper *unstarted; /* slots whose threads could not be made */
    helper slots[MAX_THREADS];
} pool;

static int cores = 1;
static int helpers_lent; /* atomic, and only a hint to those who would spin */

/* At load, before the program can tie the calling thread to one core. */
__attribute__((constructor(101))) static void count_cores(void) {
    cpu_set_t allowed[8];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        cores = CPU_COUNT_S(sizeof allowed, allowed);
}

int satom_cores(void) {
    return cores;
}

static int64_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* With more threads than cores, a spinner would keep a core from the thread that it waits for. */
static bool take_by_spinning(sem_t *semaphore) {
    const int64_t end = microseconds() + SPIN_MICROSECONDS;
    while (satom_load(&helpers_lent, SATOM_RELAXED, SATOM_DEVICE) < cores && microseconds() < end)
        for (int spin = 0; spin < SPINS_PER_CLOCK; ++spin, relax())
            if (sem_trywait(semaphore) == 0)
                return true;
    return false;
}

static void *serve(void *own) {
    for (helper *self = own;;)
        if (take_by_spinning(&self->offered) || sem_wait(&self->offered) == 0) {
            self->run(self->context, self->number);
            sem_post(&self->finished);
        }
    return NULL;
}

/* The program's signals are for its own threads, but a fault must reach its handler. */
static bool start(helper *fresh) {
    sem_init(&fresh->offered, 0, 0);
    sem_init(&fresh->finished, 0, 0);
    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, serve, fresh) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (started) {
        pthread_setname_np(thread, "satom");
        pthread_detach(thread);
    }
    return started;
}

static helper *pop(helper **stack) {
    helper *top = *stack;
    *stack = top->next_idle;
    return top;
}

/* In reverse, so that the next call gives each the same share, whose memory its core may hold. */
static void push(helper **stack, helper *const *crew, int count) {
    satom_enter_critical();
    for (int i = count - 1; i >= 0; --i) {
        crew[i]->next_idle = *stack;
        *stack = crew[i];
    }
    satom_store_sub(&helpers_lent, count, SATOM_RELAXED, SATOM_DEVICE);
    satom_leave_critical();
}

/* Threads do not survive a fork. */
static void forget_parents_helpers(void) {
    pool.generation = satom_process_generation();
    pool.slots_used = 0;
    pool.idle = pool.unstarted = NULL;
    satom_store(&helpers_lent, 0, SATOM_RELAXED, SATOM_DEVICE);
}

int satom_borrow_helpers(helper **crew, int wanted) {
    int running = 0;
    satom_enter_critical();
    if (pool.generation != satom_process_generation())
        forget_parents_helpers();
    while (running < wanted && pool.idle)
        crew[running++] = pop(&pool.idle);
    int taken = running;
    while (taken < wanted && (pool.unstarted || pool.slots_used < MAX_THREADS))
        crew[taken++] = pool.unstarted ? pop(&pool.unstarted) : &pool.slots[pool.slots_used++];
    satom_store_add(&helpers_lent, taken, SATOM_RELAXED, SATOM_DEVICE);
    satom_leave_critical();

    while (running < taken && start(crew[running]))
        ++running;
    if (running < taken)
        push(&pool.unstarted, crew + running, taken - running);
    return running;
}

void satom_return_helpers(helper *const *crew, int count) {
    push(&pool.idle, crew, count);
}

void satom_offer_task(helper *to, task *run, void *context, int number) {
    to->run = run;
    to->context = context;
    to->number = number;
    sem_post(&to->offered);
}

bool satom_take_task_back(helper *from) {
    return sem_trywait(&from->offered) == 0;
}

bool satom_await_task(helper *of) {
    return take_by_spinning(&of->finished) || satom_await(&of->finished);
}
