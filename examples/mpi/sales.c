/* Summarises sales that are spread over MPI ranks: a histogram of the amounts, a count of distinct
 * customers, and each customer's total. Any number of ranks gives the same results.
 *
 *     mpirun -n 2 example-mpi [FOLDER]
 *
 * With a folder, each rank writes its customers' totals there. */
#include "../bulk/example.h"

#include <satom/histogram.h>
#include <satom/hll.h>
#include <satom/map.h>

#include <inttypes.h>
#include <mpi.h>

enum { SALES = 1000003, CUSTOMERS = 200000, MOST_CENTS = 10000, BINS = 5, PRECISION = 14 };

/* MPI 3 counts in ints. */
typedef struct table {
    int rows;
    int64_t *customers, *cents;
} table;

static int rank, ranks;

static void *new_array(satom_stream *stream, int count, size_t element_bytes) {
    void *array;
    check(satom_buffer_alloc(satom_stream_device(stream), (size_t)count * element_bytes, &array));
    return array;
}

static table new_table(satom_stream *stream, int rows) {
    return (table){rows, new_array(stream, rows, sizeof(int64_t)),
                   new_array(stream, rows, sizeof(int64_t))};
}

static void free_table(satom_stream *stream, table freed) {
    release(stream, freed.customers);
    release(stream, freed.cents);
}

/* Stands for reading this rank's part of a data set. */
static table read_my_sales(satom_stream *stream) {
    const int64_t first = (int64_t)SALES * rank / ranks, end = (int64_t)SALES * (rank + 1) / ranks;
    const table sales = new_table(stream, (int)(end - first));
    for (int64_t sale = first; sale < end; ++sale) {
        sales.customers[sale - first] = sale * sale % 999983 % CUSTOMERS;
        sales.cents[sale - first] = sale * sale % 99991 % MOST_CENTS;
    }
    return sales;
}

/* Histograms with the same bins merge by adding. */
static void count_amounts(satom_stream *stream, table sales, uint64_t counts[BINS]) {
    satom_bins *bins;
    check(
        satom_bins_even(stream, SATOM_I64, BINS, satom_signed(0), satom_signed(MOST_CENTS), &bins));
    check(satom_histogram(stream, bins, sales.cents, (uint64_t)sales.rows, counts, 0));
    check(satom_bins_destroy(stream, bins));
    MPI_Allreduce(MPI_IN_PLACE, counts, BINS, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

/* Sketches of one profile and precision merge by taking each register's maximum. */
static double estimate_customers(satom_stream *stream, table sales) {
    satom_hll *sketch;
    satom_hll_view view;
    double estimate;
    check(satom_hll_create(stream, SATOM_HLL_SPARK, PRECISION, &sketch));
    check(satom_hll_add(stream, sketch, SATOM_I64, sales.customers, (uint64_t)sales.rows));
    check(satom_hll_get_view(sketch, &view));
    MPI_Allreduce(MPI_IN_PLACE, view.registers, 1 << PRECISION, MPI_UINT32_T, MPI_MAX,
                  MPI_COMM_WORLD);
    check(satom_hll_estimate(stream, sketch, &estimate));
    check(satom_hll_destroy(stream, sketch));
    return estimate;
}

/* Gives one row for each customer, and frees the table. */
static table sum_by_customer(satom_stream *stream, table sales) {
    const satom_map_options options = {
        .size = sizeof options, .key_type = SATOM_I64, .value_type = SATOM_I64};
    satom_map *map;
    uint64_t count;
    check(satom_map_create(stream, &options, &map));
    check(satom_map_apply(stream, map, SATOM_OP_ADD, sales.customers, sales.cents,
                          (uint64_t)sales.rows));
    check(satom_map_size(stream, map, &count));
    const table totals = new_table(stream, (int)count);
    check(satom_map_entries(stream, map, totals.customers, totals.cents, count, &count));
    check(satom_map_destroy(stream, map));
    free_table(stream, sales);
    return totals;
}

/* Hashed, so that a pattern in the keys does not leave ranks idle. */
static int owner_of(int64_t customer) {
    return (int)(((uint64_t)customer * 0x9e3779b97f4a7c15 >> 32) * (uint64_t)ranks >> 32);
}

/* Sets where each rank's rows start, and gives the number of rows in all. */
static int lay_out(const int *counts, int *starts) {
    int rows = 0;
    for (int other = 0; other < ranks; rows += counts[other++])
        starts[other] = rows;
    return rows;
}

/* Sends each row to its customer's owner. Gives the rows that arrive, and frees the table. */
static table shard(satom_stream *stream, table mine) {
    int *sent = new_array(stream, 4 * ranks, sizeof(int)), *sent_from = sent + ranks;
    int *received = sent_from + ranks, *received_at = received + ranks;
    check(satom_fill(stream, sent, 0, (size_t)ranks * sizeof(int)));
    for (int row = 0; row < mine.rows; ++row)
        ++sent[owner_of(mine.customers[row])];
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);

    const table outgoing = new_table(stream, lay_out(sent, sent_from));
    for (int row = 0; row < mine.rows; ++row) {
        const int place = sent_from[owner_of(mine.customers[row])]++;
        outgoing.customers[place] = mine.customers[row];
        outgoing.cents[place] = mine.cents[row];
    }
    lay_out(sent, sent_from);

    const table incoming = new_table(stream, lay_out(received, received_at));
    MPI_Alltoallv(outgoing.customers, sent, sent_from, MPI_INT64_T, incoming.customers, received,
                  received_at, MPI_INT64_T, MPI_COMM_WORLD);
    MPI_Alltoallv(outgoing.cents, sent, sent_from, MPI_INT64_T, incoming.cents, received,
                  received_at, MPI_INT64_T, MPI_COMM_WORLD);
    release(stream, sent);
    free_table(stream, outgoing);
    free_table(stream, mine);
    return incoming;
}

static void write_totals(const char *folder, table totals) {
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/totals-%d.csv", folder, rank);
    FILE *file = fopen(path, "w");
    for (int row = 0; file && row < totals.rows; ++row)
        fprintf(file, "%" PRId64 ",%" PRId64 "\n", totals.customers[row], totals.cents[row]);
    if (!file || fclose(file) != 0) {
        perror(path);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv) {
    int threading; /* satom's threads make no MPI calls */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    satom_device *cpu;
    satom_stream *stream;
    check(satom_device_open("cpu", &cpu));
    check(satom_stream_create(cpu, &stream));

    const table sales = read_my_sales(stream);
    uint64_t counts[BINS];
    count_amounts(stream, sales, counts);
    const double estimate = estimate_customers(stream, sales);

    /* Summing first means that a rank sends each customer once. */
    const table totals = sum_by_customer(stream, shard(stream, sum_by_customer(stream, sales)));
    int customers;
    MPI_Reduce(&totals.rows, &customers, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (argc > 1)
        write_totals(argv[1], totals);

    if (rank == 0) {
        for (int bin = 0; bin < BINS; ++bin)
            printf("from %4d cents: %" PRIu64 " sales\n", bin * MOST_CENTS / BINS, counts[bin]);
        printf("customers: %d, estimated as %.0f\n", customers, estimate);
    }
    free_table(stream, totals);
    satom_stream_destroy(stream);
    MPI_Finalize();
    return 0;
}
