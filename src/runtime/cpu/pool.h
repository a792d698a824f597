/* The threads that help callers. They start on demand, and last until the process ends. */
#ifndef SATOM_RUNTIME_CPU_POOL_H
#define SATOM_RUNTIME_CPU_POOL_H

#include <stdbool.h>

enum { MAX_THREADS = 1024 };

typedef struct helper helper;
typedef void task(void *context, int number);

/* The cores that the process could run on when it loaded the library. */
int satom_cores(void);

/* Lends up to `wanted` helpers, and gives how many. They are fewer if threads cannot be made. */
int satom_borrow_helpers(helper **crew, int wanted);

/* They must have no task, and have been borrowed in this process rather than before a fork. */
void satom_return_helpers(helper *const *crew, int count);

/* The helper will call `run(context, number)`, unless the task is taken back first. */
void satom_offer_task(helper *to, task *run, void *context, int number);

/* Gives whether the task had not begun. It then never will. */
bool satom_take_task_back(helper *from);

/* Waits for a task that has begun. Gives false when it is time to poll for an interrupt. */
bool satom_await_task(helper *of);

#endif
