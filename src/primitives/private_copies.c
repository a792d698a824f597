#include "private_copies.h"

#include <string.h>

bool satom_take_copies(satom_stream *stream, team_reduction *r, int team_size, uint64_t allowed) {
    const int count = team_size - (r->result != NULL);
    const uint64_t stride = bytes_per_copy(r), bytes = stride * count;
    void *memory;
    if (bytes == 0 || bytes > LESSER(allowed, stream->scratch_limit) ||
        satom_scratch_alloc(stream, bytes, &memory) != SATOM_OK)
        return false;
    r->copies = (private_copies){memory, stride, count};
    return true;
}

static void clear_slots(int op, int type, char *copy, interval slots) {
    const uint64_t identity = identity_of(op, type), bytes = bytes_of(type);
    if (identity == 0)
        memset(copy + slots.begin * bytes, 0, (slots.end - slots.begin) * bytes);
    else
        for (uint64_t slot = slots.begin; slot < slots.end; ++slot)
            write_element(type, copy, slot, identity);
}

static void fold_share(void *shared, worker me) {
    const team_reduction *r = shared;
    const int number = me.number - (r->result != NULL);
    void *copy = r->copies.memory ? r->result : NULL;
    if (r->copies.memory && number >= 0) {
        copy = copy_at(r->copies, number);
        FOR_EACH_SLICE (slice, me, ((interval){0, r->slots}), 1)
            clear_slots(r->op, r->type, copy, slice);
    }
    FOR_EACH_SLICE (slice, me, share_of(r->items, me), r->item_elements)
        if (r->fold_some)
            slice.end = r->fold_some(r->context, slice, copy);
        else
            r->fold(r->context, slice, copy);
}

static void merge_share(void *shared, worker me) {
    const team_reduction *r = shared;
    FOR_EACH_SLICE (slice, me, share_of(r->slots, me), 1)
        r->merge(r->context, slice, r->copies);
}

satom_status satom_reduce_on_team(satom_stream *stream, team_reduction *r, int team_size) {
    satom_status status = satom_run_team(stream, team_size, fold_share, r);
    if (status == SATOM_OK && r->copies.memory)
        status = satom_run_team(stream, team_size, merge_share, r);
    satom_stream_free(stream, r->copies.memory);
    return status;
}
