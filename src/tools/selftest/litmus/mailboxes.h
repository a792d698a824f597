/* Message passing between the CPU and the GPU, in mapped host memory. Both run the same code.
 *
 * The sender counts upwards in a mailbox's data and then in its flag, so the data is never behind.
 * An instance is a look that finds a new flag. */
#ifndef LITMUS_MAILBOXES_H
#define LITMUS_MAILBOXES_H

#include "shapes.h"

enum { MAILBOXES = 16384, GPU_VISITS = 512 };

struct mailboxes {
    unsigned data[MAILBOXES], flags[MAILBOXES];
};

struct receipts {
    unsigned fresh, stale;
};

LITMUS_FUNCTION void send_message(struct mailboxes *boxes, unsigned box, unsigned message,
                                  bool ordered) {
    satom_store(&boxes->data[box], message, SATOM_RELAXED, SATOM_SYSTEM);
    if (ordered)
        satom_store(&boxes->flags[box], message, SATOM_RELEASE, SATOM_SYSTEM);
    else
        satom_store(&boxes->flags[box], message, SATOM_RELAXED, SATOM_SYSTEM);
}

LITMUS_FUNCTION void receive_message(struct mailboxes *boxes, unsigned box, unsigned *last,
                                     struct receipts *got, bool ordered) {
    const unsigned flag = ordered ? satom_load(&boxes->flags[box], SATOM_ACQUIRE, SATOM_SYSTEM)
                                  : satom_load(&boxes->flags[box], SATOM_RELAXED, SATOM_SYSTEM);
    const unsigned data = satom_load(&boxes->data[box], SATOM_RELAXED, SATOM_SYSTEM);
    got->fresh += flag != *last;
    got->stale += flag != *last && data < flag;
    *last = flag;
}

#endif
