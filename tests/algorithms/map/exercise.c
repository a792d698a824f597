/* map-exercise DEVICE ROWS [BYTES]: every bulk call, on arrays of exactly the right size, for every
 * shape of slot or for keys of BYTES. It is the program that the sanitizers watch. */
#include "check.h"

#include <string.h>

typedef struct array {
    satom_type type;
    uint64_t count;
    char *host;
    void *device;
} array;

static satom_stream *stream;

static array new_array(satom_type type, uint64_t count) {
    array made = {type, count, calloc(count, 8), NULL};
    CHECK(made.host);
    OK(satom_buffer_alloc(satom_stream_device(stream), count * SATOM_BYTES(type), &made.device));
    return made;
}

static void release(array a) {
    OK(satom_buffer_free(satom_stream_device(stream), a.device));
    free(a.host);
}

static uint64_t get(array a, uint64_t i) {
    uint64_t bits = 0;
    memcpy(&bits, a.host + i * SATOM_BYTES(a.type), SATOM_BYTES(a.type));
    return bits;
}

static void set(array a, uint64_t i, uint64_t bits) {
    memcpy(a.host + i * SATOM_BYTES(a.type), &bits, SATOM_BYTES(a.type));
}

static void upload(array a) {
    OK(satom_copy(stream, a.device, a.host, a.count * SATOM_BYTES(a.type)));
}

static void download(array a) {
    OK(satom_copy(stream, a.host, a.device, a.count * SATOM_BYTES(a.type)));
    OK(satom_stream_wait(stream));
}

/* Row i has the key numbered i % distinct, and a value that follows from that number. */
typedef struct batch {
    array keys;
    array values;
    uint64_t distinct;
} batch;

static uint64_t nth_value(const batch *b, uint64_t n) {
    return (n * 3 + 1) & all_bits(b->values.type);
}

/* The keys from `first` on must exist, each with its value `added` times more for each row. */
static void check_entries(satom_map *map, const batch *b, uint64_t first, uint64_t added) {
    const uint64_t rows = b->keys.count, size = b->distinct - first;
    array values = new_array(b->values.type, rows), found = new_array(SATOM_U8, rows);
    OK(values.type ? satom_map_find(stream, map, b->keys.device, rows, values.device, found.device)
                   : satom_map_contains(stream, map, b->keys.device, rows, found.device));
    download(values);
    download(found);
    for (uint64_t i = 0; i < rows; ++i) {
        const uint64_t n = i % b->distinct, repeats = (rows - 1 - n) / b->distinct + 1;
        const uint64_t value = nth_value(b, n) * (1 + added * repeats) & all_bits(values.type);
        CHECK(get(found, i) == (n >= first) && get(values, i) == (n >= first ? value : 0));
    }

    array listed_keys = new_array(b->keys.type, size), listed = new_array(values.type, size);
    uint64_t count;
    OK(satom_map_entries(stream, map, listed_keys.device, listed.device, size, &count));
    CHECK(count == size);
    download(listed_keys);
    download(listed);
    for (uint64_t i = 0; i < size; ++i) {
        const uint64_t n = nth_key(b->keys.type, get(listed_keys, i));
        CHECK(n < b->distinct && get(found, n) && get(listed, i) == get(values, n));
        set(found, n, 0);
    }
    release(values);
    release(found);
    release(listed_keys);
    release(listed);
}

static void every_call(satom_map *map, const batch *b) {
    const uint64_t rows = b->keys.count;
    const void *keys = b->keys.device, *values = b->values.device;
    array outcomes = new_array(SATOM_U8, rows);
    OK(satom_map_insert(stream, map, keys, values, rows, outcomes.device));
    download(outcomes);
    uint64_t inserted = 0;
    for (uint64_t i = 0; i < rows; ++i)
        inserted += get(outcomes, i) == SATOM_MAP_INSERTED;
    CHECK(inserted == b->distinct);
    release(outcomes);

    if (values)
        OK(satom_map_apply(stream, map, SATOM_OP_ADD, keys, values, rows));
    OK(satom_map_erase(stream, map, keys, b->distinct * 3 / 4));
    check_entries(map, b, b->distinct * 3 / 4, 1);
    OK(values ? satom_map_assign(stream, map, keys, values, rows)
              : satom_map_insert(stream, map, keys, NULL, rows, NULL));
    check_entries(map, b, 0, 0);
    OK(satom_map_clear(stream, map));
    OK(satom_map_insert(stream, map, keys, values, rows, NULL));
    CHECK(size_of_map(stream, map) == b->distinct);
}

/* In a map that grows from nothing, and then in one of 64 bytes a row, the most that a GPU still
 * partitions. */
static void exercise(satom_type key_type, satom_type value_type, uint64_t rows) {
    batch b = {new_array(key_type, rows), new_array(value_type, rows),
               keys_up_to(key_type, rows * 2 / 3)};
    for (uint64_t i = 0; i < rows; ++i) {
        set(b.keys, i, nth_key(key_type, i % b.distinct));
        set(b.values, i, nth_value(&b, i % b.distinct));
    }
    upload(b.keys);
    upload(b.values);

    satom_map_options options = {sizeof options, key_type, value_type, .max_load = 0.9, .seed = 6};
    for (int round = 0; round < 2; ++round) {
        satom_map *map;
        satom_map_info info = {.size = sizeof info};
        OK(satom_map_create(stream, &options, &map));
        every_call(map, &b);
        OK(satom_map_describe(map, &info));
        OK(satom_map_destroy(stream, map));
        const uint64_t slot_bytes = info.bytes < 2 * info.slots ? 1 : info.bytes / info.slots;
        options.capacity = rows * 64 / slot_bytes * 899 / 1000;
    }
    release(b.keys);
    release(b.values);
}

int main(int argc, char **argv) {
    static const satom_type pairs[][2] = {
        {SATOM_U8, SATOM_NO_VALUE},  {SATOM_U16, SATOM_NO_VALUE}, {SATOM_U32, SATOM_NO_VALUE},
        {SATOM_U64, SATOM_NO_VALUE}, {SATOM_U8, SATOM_U8},        {SATOM_U16, SATOM_U8},
        {SATOM_U16, SATOM_U32},      {SATOM_U32, SATOM_U32},      {SATOM_U64, SATOM_U64},
        {SATOM_U64, SATOM_U8},       {SATOM_U8, SATOM_U64}};
    CHECK(argc == 3 || argc == 4);
    satom_device *device;
    OK(satom_device_open(argv[1], &device));
    OK(satom_stream_create(device, &stream));
    OK(satom_stream_set_threads(stream, 2));
    for (size_t i = 0; i < LENGTH(pairs); ++i)
        if (argc == 3 || SATOM_BYTES(pairs[i][0]) == strtol(argv[3], NULL, 10)) {
            fprintf(stderr, "keys %#x, values %#x\n", pairs[i][0], pairs[i][1]);
            exercise(pairs[i][0], pairs[i][1], strtoull(argv[2], NULL, 10));
        }
    satom_stream_destroy(stream);
    puts("all results match");
    return 0;
}
