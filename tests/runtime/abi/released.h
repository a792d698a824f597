/* An excerpt of the headers of 0.1.0: every struct that begins with its size, and the calls that
 * take one. Programs were built against this, so it never changes. */
#ifndef SATOM_TESTS_RELEASED_H
#define SATOM_TESTS_RELEASED_H

#include <stddef.h>
#include <stdint.h>

enum {
    SATOM_OK = 0,
    SATOM_INVALID_ARGUMENT = 0x1,
    SATOM_I32 = 0x1104,
    SATOM_F32 = 0x4104,
    SATOM_OP_ADD = 0x5,
    SATOM_OP_LOAD = 0,
    SATOM_RELAXED = 0x10,
    SATOM_RELEASE = 0x12,
    SATOM_DEVICE = 0x24,
    SATOM_GLOBAL = 0x100,
    SATOM_SCATTER_MAX = 0x3,
    SATOM_BY_POINTER = 0x2,
    SATOM_METHOD_NATIVE = 0x1,
    SATOM_LOWER_OK = 0,
    SATOM_LOWER_INVALID = 0x2,
};

typedef int satom_status, satom_lower_status, satom_type, satom_scatter_op;
typedef struct satom_device satom_device;
typedef struct satom_stream satom_stream;
typedef struct satom_map satom_map;
typedef struct satom_kernel_set satom_kernel_set;

typedef struct satom_target {
    int sm;
    int ptx;
} satom_target;

typedef struct satom_device_info {
    size_t size;
    const char *name;
    const char *model;
    int cuda_ordinal;
    int sm;
    int processors;
    uint64_t memory_bytes;
    uint64_t shared_bytes;
} satom_device_info;

typedef struct satom_scatter_request {
    size_t size;
    satom_scatter_op op;
    unsigned flags;
    satom_type type;
    satom_type index_type;
    uint64_t width;
    uint64_t cells;
    void *out;
    uint64_t count;
    const void *index;
    const void *values;
    int64_t *positions;
} satom_scatter_request;

typedef struct satom_map_options {
    size_t size;
    satom_type key_type;
    satom_type value_type;
    uint64_t capacity;
    double max_load;
    uint64_t seed;
    unsigned flags;
} satom_map_options;

typedef struct satom_map_info {
    size_t size;
    satom_type key_type;
    satom_type value_type;
    uint64_t capacity;
    double max_load;
    uint64_t seed;
    unsigned flags;
    uint64_t slots;
    uint64_t bytes;
} satom_map_info;

typedef struct satom_kernel_options {
    size_t size;
    const char *file_name;
    const char *const *flags;
    size_t flag_count;
    int no_cache;
} satom_kernel_options;

typedef struct satom_kernel_info {
    size_t size;
    size_t parameter_count;
    uint64_t max_block_threads;
    uint64_t shared_bytes;
    int from_cache;
} satom_kernel_info;

typedef struct satom_parameter {
    size_t size;
    int is_pointer;
    int type;
    int is_const;
    uint64_t bytes;
} satom_parameter;

typedef struct satom_launch_shape {
    size_t size;
    uint64_t grid[3];
    uint64_t block[3];
    uint64_t shared_bytes;
} satom_launch_shape;

typedef struct satom_argument {
    int kind;
    int type;
    const void *data;
    uint64_t bytes;
} satom_argument;

typedef struct satom_atomic_request {
    size_t size;
    int op;
    int type;
    int order;
    int failure_order;
    int scope;
    int no_result;
} satom_atomic_request;

typedef struct satom_lower_error {
    char message[512];
} satom_lower_error;

typedef struct satom_lower_request {
    size_t size;
    satom_target target;
    int op;
    int type;
    int order;
    int failure_order;
    int scope;
    int space;
    int no_result;
    int native_only;
} satom_lower_request;

typedef struct satom_lower_plan {
    size_t size;
    int kind;
    int method;
    const char *why;
    unsigned notes;
    int scope;
    satom_target target;
} satom_lower_plan;

typedef struct satom_lower_options {
    size_t size;
    int format;
    int explain;
    int opaque_pointers;
    const char *name;
    const char *address;
    const char *value[2];
    const char *expected[2];
    const char *result[2];
} satom_lower_options;

const char *satom_error_message(void);
satom_status satom_device_open(const char *name, satom_device **device);
satom_status satom_device_describe(const satom_device *device, satom_device_info *info);
satom_status satom_stream_create(satom_device *device, satom_stream **stream);
satom_status satom_stream_wait(satom_stream *stream);
satom_status satom_scatter(satom_stream *stream, const satom_scatter_request *request);
satom_status satom_map_create(satom_stream *stream, const satom_map_options *options,
                              satom_map **map);
satom_status satom_map_describe(const satom_map *map, satom_map_info *info);
satom_status satom_map_destroy(satom_stream *stream, satom_map *map);
satom_status satom_kernel_set_create(satom_device *device, satom_kernel_set **set);
satom_status satom_kernel_define(satom_kernel_set *set, const char *name, const char *source,
                                 const satom_kernel_options *options);
satom_status satom_kernel_describe(satom_kernel_set *set, const char *name,
                                   satom_kernel_info *info);
satom_status satom_kernel_parameter(satom_kernel_set *set, const char *name, size_t index,
                                    satom_parameter *parameter);
satom_status satom_kernel_launch(satom_kernel_set *set, const char *name, satom_stream *stream,
                                 const satom_launch_shape *shape, const satom_argument *arguments,
                                 size_t argument_count);
satom_status satom_kernel_check_atomic(const satom_kernel_set *set,
                                       const satom_atomic_request *request);
satom_lower_status satom_lower_make_plan(const satom_lower_request *request, satom_lower_plan *plan,
                                         satom_lower_error *error);
satom_lower_status satom_lower_render(const satom_lower_request *request,
                                      const satom_lower_options *options, char *buffer,
                                      size_t capacity, size_t *length, satom_lower_error *error);

#endif
