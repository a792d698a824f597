#include "cpu_partition.h"
#include "elements.h"

#include <string.h>

enum {
    BUFFER_ROWS = 1 << 14,
    /* Neighbouring keys go to one owner, so that owners of an array's cells share no cache line. */
    NEIGHBOUR_BITS = 6
};

typedef struct partition_buffer {
    uint64_t keys[BUFFER_ROWS];
    uint64_t values[BUFFER_ROWS]; /* of the values' own type */
    uint32_t segment_ends[MAX_THREADS];
} partition_buffer;

bool satom_take_buffers(satom_stream *stream, team_partition *p, int team_size, uint64_t allowed) {
    const uint64_t bytes = team_size * sizeof(partition_buffer);
    void *memory;
    if (bytes > LESSER(allowed, stream->scratch_limit) ||
        satom_scratch_alloc(stream, bytes, &memory) != SATOM_OK)
        return false;
    p->buffers = memory;
    return true;
}

/* Hashed, so that sorted keys still go to every owner. */
static uint32_t owner_of(uint64_t key, int team_size) {
    const uint32_t mixed = (uint32_t)(key >> NEIGHBOUR_BITS) * 0x9e3779b1U;
    return (uint32_t)((uint64_t)mixed * (uint32_t)team_size >> 32);
}

/* A counting sort. */
static void fill_buffer(void *shared, worker me) {
    const team_partition p = *(const team_partition *)shared;
    const interval share = share_of(p.round.end - p.round.begin, me);
    const interval mine = {p.round.begin + share.begin, p.round.begin + share.end};
    partition_buffer *own = &p.buffers[me.number];

    memset(own->segment_ends, 0, me.team_size * sizeof *own->segment_ends);
    for (uint64_t row = mine.begin; row < mine.end; ++row) {
        prefetch_ahead((const char *)p.keys + row * bytes_of(p.key_type));
        __builtin_prefetch((const char *)p.values + row * bytes_of(p.value_type));
        ++own->segment_ends[owner_of(read_index(p.key_type, p.keys, row), me.team_size)];
    }
    for (uint32_t owner = 0, start = 0; owner < (uint32_t)me.team_size; ++owner) {
        const uint32_t count = own->segment_ends[owner];
        own->segment_ends[owner] = start;
        start += count;
    }
    for (uint64_t row = mine.begin; row < mine.end; ++row) {
        const uint64_t key = read_index(p.key_type, p.keys, row);
        const uint32_t place = own->segment_ends[owner_of(key, me.team_size)]++;
        own->keys[place] = key;
        write_element(p.value_type, own->values, place, read_element(p.value_type, p.values, row));
    }
}

static void consume_segments(void *shared, worker me) {
    const team_partition *p = shared;
    for (const partition_buffer *from = p->buffers; from < p->buffers + me.team_size; ++from) {
        const interval segment = {me.number ? from->segment_ends[me.number - 1] : 0,
                                  from->segment_ends[me.number]};
        FOR_EACH_SLICE (slice, me, segment, 1)
            p->consume(p->context, from->keys, from->values, slice);
    }
}

static satom_status run_rounds(const satom_stream *stream, team_partition *p, int team_size) {
    interrupt_timer timer = {.stream = stream};
    for (uint64_t done = 0; done < p->count; done = p->round.end) {
        p->round = (interval){done, LESSER(done + (uint64_t)team_size * BUFFER_ROWS, p->count)};
        TRY(satom_poll_interrupt(&timer));
        TRY(satom_run_team(stream, team_size, fill_buffer, p));
        TRY(satom_run_team(stream, team_size, consume_segments, p));
    }
    return SATOM_OK;
}

satom_status satom_partition_on_team(satom_stream *stream, team_partition *p, int team_size) {
    const satom_status status = run_rounds(stream, p, team_size);
    satom_stream_free(stream, p->buffers);
    return status;
}
