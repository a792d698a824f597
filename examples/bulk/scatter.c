/* example-scatter [DEVICE]: a reproducible sum by key, with one bad key. */
#include "example.h"

#include <satom/scatter.h>

int main(int argc, char **argv) {
    const int32_t index[5] = {0, 3, 0, 2, 0};
    const float values[5] = {1e8F, 7, 1, 4.5F, -1e8F};
    float sums[3] = {0};

    satom_stream *stream = open_stream(argc, argv);
    const satom_scatter_request request = {.size = sizeof request,
                                           .op = SATOM_SCATTER_ADD,
                                           .flags = SATOM_SCATTER_REPRODUCIBLE,
                                           .type = SATOM_F32,
                                           .index_type = SATOM_I32,
                                           .width = 1,
                                           .cells = 3,
                                           .out = upload(stream, sums, sizeof sums),
                                           .count = 5,
                                           .index = upload(stream, index, sizeof index),
                                           .values = upload(stream, values, sizeof values)};

    /* The CPU reports a bad index at once, and a GPU at the wait. */
    satom_status status = satom_scatter(stream, &request);
    if (status == SATOM_OK)
        status = satom_stream_wait(stream);

    check(satom_copy(stream, sums, request.out, sizeof sums));
    check(satom_stream_wait(stream));
    printf("%g %g %g\n", sums[0], sums[1], sums[2]);
    if (status != SATOM_OK)
        puts(satom_error_message());

    release(stream, request.out);
    release(stream, request.index);
    release(stream, request.values);
    satom_stream_destroy(stream);
    return 0;
}
