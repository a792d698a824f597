/* example-map-kernel: a kernel looks up each order's price in one map, and sums the customers'
 * bills in another. Bulk calls fill the first and read the second. */
#include "../bulk/example.h"

#include <satom/map.h>

constexpr int blocks = 1000, threads = 300;
constexpr uint64_t products[] = {4006381333931, 9780131103627, 5901234123457};
constexpr uint32_t cents[] = {250, 6499, 99};
constexpr int customers = 3, shelf = 4;

struct catalogue {
    uint64_t products[shelf];
};

/* Each thread stands for one order. */
__global__ void bill(catalogue offered, satom_map_view prices, satom_map_view bills) {
    const unsigned order = blockIdx.x * blockDim.x + threadIdx.x;
    const uint64_t product = offered.products[order % shelf];
    const uint32_t customer = order / 1000 % 4 % customers;
    uint32_t price;
    if (satom_map_find_item(prices, &product, &price) == SATOM_MAP_EXISTS) {
        const uint64_t amount = price;
        satom_map_apply_item(bills, SATOM_OP_ADD, &customer, &amount);
    }
}

static satom_map *new_map(satom_stream *stream, satom_type key, satom_type value, uint64_t room) {
    satom_map_options options = {};
    options.size = sizeof options;
    options.key_type = key;
    options.value_type = value;
    options.capacity = room;
    satom_map *map;
    check(satom_map_create(stream, &options, &map));
    return map;
}

int main() {
    satom_device *gpu;
    satom_stream *stream;
    check(satom_device_open("cuda:0", &gpu));
    check(satom_stream_create(gpu, &stream));

    /* A kernel cannot grow a map, so `bills` has its room from the start. */
    satom_map *prices = new_map(stream, SATOM_U64, SATOM_U32, 0);
    satom_map *bills = new_map(stream, SATOM_U32, SATOM_U64, customers);
    void *keys = upload(stream, products, sizeof products);
    void *values = upload(stream, cents, sizeof cents);
    check(satom_map_insert(stream, prices, keys, values, 3, nullptr));

    /* The last product has no price. */
    const catalogue offered = {{products[0], products[1], products[2], 1}};
    satom_map_view price_view, bill_view;
    check(satom_map_get_view(prices, &price_view));
    check(satom_map_get_view(bills, &bill_view));
    const auto native = static_cast<cudaStream_t>(satom_stream_native(stream));
    bill<<<blocks, threads, 0, native>>>(offered, price_view, bill_view);

    const uint32_t asked[customers] = {0, 1, 2};
    uint64_t totals[customers] = {};
    void *device_asked = upload(stream, asked, sizeof asked);
    void *device_totals = upload(stream, totals, sizeof totals);
    check(satom_map_find(stream, bills, device_asked, customers, device_totals, nullptr));
    check(satom_copy(stream, totals, device_totals, sizeof totals));
    for (const uint32_t customer : asked)
        printf("customer %u owes %.2f\n", customer, double(totals[customer]) / 100);

    check(satom_map_destroy(stream, prices));
    check(satom_map_destroy(stream, bills));
    release(stream, keys);
    release(stream, values);
    release(stream, device_asked);
    release(stream, device_totals);
    satom_stream_destroy(stream);
    return cudaGetLastError() != cudaSuccess;
}
