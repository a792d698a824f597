#define _GNU_SOURCE /* memmem */
#include "bitstream.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "BC\xc0\xde"

enum { END_BLOCK, ENTER_SUBBLOCK, DEFINE_ABBREV, UNABBREV_RECORD, FIRST_ABBREV };
enum { LITERAL, FIXED, VBR, ARRAY, CHAR6, BLOB };
enum { BLOCKINFO = 0, SETBID = 1, BLOCKS = 32, MAX_ABBREVS = 64, MAX_DEPTH = 8 };

/* Counts bits. Past the end it reads zeros. */
typedef struct cursor {
    const unsigned char *bytes;
    uint64_t at, end;
} cursor;

/* An abbreviation is kept as the place of its definition, which is read again at each use. */
typedef struct abbreviations {
    uint64_t places[MAX_ABBREVS];
    size_t count;
} abbreviations;

typedef struct field {
    uint64_t encoding, value;
} field;

typedef struct reader {
    cursor in;
    abbreviations shared[BLOCKS];
    uint64_t *numbers; /* the last record's code and operands */
    size_t count, capacity;
    uint32_t blocks;
    record_visitor *visit;
    void *context;
} reader;

static uint64_t fixed(cursor *in, uint64_t width) {
    uint64_t value = 0;
    for (uint64_t i = 0; i < width && i < 64; ++i, ++in->at)
        if (in->at < in->end)
            value |= (uint64_t)(in->bytes[in->at / 8] >> in->at % 8 & 1) << i;
    return value;
}

static uint64_t vbr(cursor *in, uint64_t width) {
    uint64_t value = 0;
    for (uint64_t shift = 0, more = width > 1; more && shift < 64; shift += width - 1) {
        value |= fixed(in, width - 1) << shift;
        more = fixed(in, 1);
    }
    return value;
}

static void align(cursor *in) {
    in->at = (in->at + 31) / 32 * 32;
}

static field read_field(cursor *in) {
    if (fixed(in, 1))
        return (field){LITERAL, vbr(in, 8)};
    const uint64_t encoding = fixed(in, 3);
    return (field){encoding, encoding == FIXED || encoding == VBR ? vbr(in, 5) : 6};
}

static bool read_numbers(reader *r, field as, uint64_t count) {
    if (count > r->in.end)
        return false;
    if (r->count + count > r->capacity) {
        r->capacity = 2 * (r->count + count);
        uint64_t *grown = realloc(r->numbers, r->capacity * sizeof *grown);
        if (!grown)
            return false;
        r->numbers = grown;
    }
    while (count--)
        r->numbers[r->count++] = as.encoding == LITERAL ? as.value
                                 : as.encoding == VBR   ? vbr(&r->in, as.value)
                                                        : fixed(&r->in, as.value);
    return true;
}

static bool read_blob(cursor *in, record *found) {
    found->blob_bytes = vbr(in, 6);
    align(in);
    if (in->at > in->end || found->blob_bytes > (in->end - in->at) / 8)
        return false;
    found->blob = (const char *)in->bytes + in->at / 8;
    in->at += 8 * found->blob_bytes;
    align(in);
    return true;
}

static bool read_abbreviated(reader *r, uint64_t place, record *found) {
    cursor definition = {r->in.bytes, place, r->in.end};
    for (uint64_t left = vbr(&definition, 5); left; --left) {
        const field next = read_field(&definition);
        /* These two come last. */
        if (next.encoding == ARRAY)
            return read_numbers(r, read_field(&definition), vbr(&r->in, 6));
        if (next.encoding == BLOB)
            return read_blob(&r->in, found);
        if (!read_numbers(r, next, 1))
            return false;
    }
    return true;
}

static bool read_record(reader *r, uint64_t id, const abbreviations *known, record *found) {
    const field plain = {VBR, 6};
    r->count = 0;
    const bool read = id == UNABBREV_RECORD
                          ? read_numbers(r, plain, 1) && read_numbers(r, plain, vbr(&r->in, 6))
                          : id - FIRST_ABBREV < known->count &&
                                read_abbreviated(r, known->places[id - FIRST_ABBREV], found);
    if (!read || r->count == 0 || r->in.at > r->in.end)
        return false;
    found->code = r->numbers[0];
    found->operands = r->numbers + 1;
    found->count = r->count - 1;
    return true;
}

static bool define_abbreviation(cursor *in, abbreviations *known) {
    if (known->count == MAX_ABBREVS)
        return false;
    known->places[known->count++] = in->at;
    for (uint64_t left = vbr(in, 5); left && in->at <= in->end; --left)
        read_field(in);
    return in->at <= in->end;
}

/* Starts just after an ENTER_SUBBLOCK. */
static bool read_block(reader *r, int depth) {
    const uint64_t block = vbr(&r->in, 8), id_width = vbr(&r->in, 4);
    align(&r->in);
    const uint64_t words = fixed(&r->in, 32);
    if (block != BLOCKINFO && (block >= BLOCKS || !(r->blocks >> block & 1))) {
        r->in.at += 32 * words;
        return true;
    }
    abbreviations own = r->shared[block], *being_defined = &own;
    for (uint64_t id; (id = fixed(&r->in, id_width)) != END_BLOCK;) {
        record found = {.block = block};
        bool sound;
        if (id == ENTER_SUBBLOCK)
            sound = depth < MAX_DEPTH && read_block(r, depth + 1);
        else if (id == DEFINE_ABBREV)
            sound = define_abbreviation(&r->in, being_defined);
        else
            sound = read_record(r, id, &own, &found) &&
                    (block == BLOCKINFO || r->visit(r->context, &found));
        if (!sound)
            return false;
        if (block == BLOCKINFO && found.code == SETBID && found.count)
            being_defined = found.operands[0] < BLOCKS ? &r->shared[found.operands[0]] : &own;
    }
    align(&r->in);
    return true;
}

void satom_read_bitstream(const char *bytes, size_t count, uint32_t blocks, record_visitor *visit,
                          void *context) {
    const char *start = memmem(bytes, count, MAGIC, strlen(MAGIC));
    if (!start)
        return;
    const cursor in = {(const unsigned char *)start, 32, 8 * (uint64_t)(bytes + count - start)};
    reader r = {.in = in, .blocks = blocks, .visit = visit, .context = context};
    while (fixed(&r.in, 2) == ENTER_SUBBLOCK && read_block(&r, 0)) {
    }
    free(r.numbers);
}
