#define _GNU_SOURCE /* NSIG and sigaltstack */
#include "signals.h"
#include "runtime/lock.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* The runtime's threads inherit a mask with this signal blocked, and are known by that. */
#define MARK SIGRTMAX

static const int borrowed[] = {SIGINT, SIGTERM, SIGXFSZ};
enum { BORROWED = sizeof borrowed / sizeof *borrowed };

static int borrowers;
static struct sigaction lent_actions[BORROWED];

sigset_t satom_lend_signals(void) {
    sigset_t held, mask;
    sigemptyset(&held);
    for (int i = 0; i < BORROWED; ++i)
        sigaddset(&held, borrowed[i]);
    pthread_sigmask(SIG_BLOCK, &held, &mask);
    satom_enter_critical();
    if (borrowers++ == 0)
        for (int i = 0; i < BORROWED; ++i)
            sigaction(borrowed[i], NULL, &lent_actions[i]);
    satom_leave_critical();
    return mask;
}

void satom_reclaim_signals(const sigset_t *mask) {
    satom_enter_critical();
    if (--borrowers == 0)
        for (int i = 0; i < BORROWED; ++i)
            sigaction(borrowed[i], &lent_actions[i], NULL);
    satom_leave_critical();
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

typedef struct frozen_call {
    void (*work)(void *);
    void *context;
} frozen_call;

/* Both settings belong to this thread alone, and end with it. */
static void *call_frozen(void *context) {
    const frozen_call *call = context;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigaction, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
    prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter);
    call->work(call->context);
    return NULL;
}

void satom_with_handlers_frozen(void (*work)(void *), void *context) {
    frozen_call call = {work, context};
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_frozen, &call) == 0)
        pthread_join(thread, NULL);
    else
        work(context);
}

static struct sigaction programs_action, runtimes_action;

/* An integer division by zero does not trap on a GPU, and PoCL's handler steps over one. It would
 * do so for the program's own threads too, so it gets only the traps of the runtime's. */
static void share_arithmetic_trap(int number, siginfo_t *info, void *context) {
    const bool in_kernel = sigismember(&((const ucontext_t *)context)->uc_sigmask, MARK) == 1;
    const struct sigaction *action = in_kernel ? &runtimes_action : &programs_action;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        sigaction(number, action, NULL);
        raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static void put_back(int number, const struct sigaction *before) {
    struct sigaction now, wanted = *before;
    if (sigaction(number, NULL, &now) != 0 || now.sa_handler == before->sa_handler)
        return;
    if (number == SIGFPE) {
        programs_action = *before;
        runtimes_action = now;
        wanted.sa_sigaction = share_arithmetic_trap;
        wanted.sa_flags |= SA_SIGINFO;
    }
    sigaction(number, &wanted, NULL);
}

satom_status satom_keeping_signals(satom_status (*start)(void)) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    struct sigaction actions[NSIG] = {0};
    sigset_t blocked, mask;
    stack_t stack;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &mask);
    sigaltstack(NULL, &stack);
    for (int number = 1; number < NSIG; ++number)
        sigaction(number, NULL, &actions[number]);
    const satom_status status = start();
    for (int number = 1; number < NSIG; ++number)
        put_back(number, &actions[number]);
    sigaltstack(&stack, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}
