/* Kernels by name. A call is in the critical section only to find a definition, which then cannot
 * be unloaded until the call lets go of it. */
#include "source.h"

#include <satom/atomic.h>
#include <satom/detail/core/hash.h>

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 128, LOWEST_SM = 50, HIGHEST_SM = 999 };

struct satom_kernel_set {
    satom_device *device; /* null in a set for an sm */
    int sm;               /* 0 for the CPU */
    const backend *backend;
    /* The critical section guards the rest. */
    definition *named[BUCKETS];
    definition *retired;
    int retired_count;
};

static satom_status make_set(satom_device *device, int sm, satom_kernel_set **made) {
    satom_kernel_set *set = *made = calloc(1, sizeof *set);
    if (!set)
        return NO_MEMORY();
    set->device = device;
    set->sm = sm;
    set->backend = sm ? &satom_cuda_backend : &satom_opencl_backend;
    return SATOM_OK;
}

satom_status satom_kernel_set_create(satom_device *device, satom_kernel_set **set) {
    REQUIRE(set);
    *set = NULL;
    REQUIRE(device);
    return make_set(device, device->info.sm, set);
}

satom_status satom_kernel_set_create_for_sm(int sm, satom_kernel_set **set) {
    REQUIRE(set);
    *set = NULL;
    if (sm < LOWEST_SM || sm > HIGHEST_SM)
        return INVALID("`sm` is %d, and must be from %d to %d, as in 90 for sm_90", sm, LOWEST_SM,
                       HIGHEST_SM);
    return make_set(NULL, sm, set);
}

compile_request satom_request_for(const satom_kernel_set *set) {
    return (compile_request){.device = set->device, .sm = set->sm};
}

static void free_definitions(definition *kernels) {
    for (definition *next; kernels; kernels = next) {
        next = kernels->next;
        satom_binary_clear(&kernels->compiled);
        free(kernels->name);
        free(kernels);
    }
}

static void unload(const satom_kernel_set *set, definition *kernels) {
    if (set->device && kernels)
        set->backend->unload(set->device, kernels);
    free_definitions(kernels);
}

/* Moves the definition that `link` points to from its list to the head of another. */
static void move(definition **link, definition **list) {
    definition *kernel = *link;
    *link = kernel->next;
    kernel->next = *list;
    *list = kernel;
}

void satom_kernel_set_destroy(satom_kernel_set *set) {
    if (!set)
        return;
    for (int i = 0; i < BUCKETS; ++i)
        while (set->named[i])
            move(&set->named[i], &set->retired);
    unload(set, set->retired);
    free(set);
}

/* The link to the kernel of that name, or the null one that ends its bucket. In the critical
 * section. */
static definition **link_to(satom_kernel_set *set, const char *name) {
    definition **link = &set->named[satom_xxh64((const satom_u8 *)name, strlen(name), 0) % BUCKETS];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static satom_status not_defined(const char *name) {
    return INVALID("no kernel named \"%.128s\" is defined in this set", name);
}

static satom_status hold(satom_kernel_set *set, const char *name, definition **kernel) {
    satom_enter_critical();
    *kernel = *link_to(set, name);
    if (*kernel)
        satom_store_add(&(*kernel)->users, 1, SATOM_RELAXED, SATOM_DEVICE);
    satom_leave_critical();
    return *kernel ? SATOM_OK : not_defined(name);
}

static void let_go(definition *kernel) {
    /* Pairs with the load in take_unused. */
    satom_store_sub(&kernel->users, 1, SATOM_RELEASE, SATOM_DEVICE);
}

/* Takes the retired definitions that no call holds off their list. In the critical section. */
static definition *take_unused(satom_kernel_set *set) {
    definition *unused = NULL;
    for (definition **link = &set->retired; *link;) {
        /* Pairs with the subtraction in let_go. */
        if (satom_load(&(*link)->users, SATOM_ACQUIRE, SATOM_DEVICE) != 0) {
            link = &(*link)->next;
        } else {
            move(link, &unused);
            --set->retired_count;
        }
    }
    return unused;
}

/* Gives the name to `kernel`, or to none if that is null. False if no kernel had it before. */
static bool replace(satom_kernel_set *set, const char *name, definition *kernel) {
    satom_enter_critical();
    definition **link = link_to(set, name);
    const bool existed = *link != NULL;
    if (existed) {
        move(link, &set->retired);
        ++set->retired_count;
    }
    if (kernel)
        move(&kernel, link);
    definition *unused =
        set->retired_count > set->backend->kept_when_replaced ? take_unused(set) : NULL;
    satom_leave_critical();
    unload(set, unused);
    return existed;
}

static satom_status prepare(const satom_kernel_set *set, const char *name, const char *source,
                            const satom_kernel_options *options, compile_request *request,
                            definition **kernel) {
    if (!set || !name || !source)
        return INVALID("satom_kernel_define: `%s` is null", !set    ? "set"
                                                            : !name ? "name"
                                                                    : "source");
    *request = satom_request_for(set);
    TRY(satom_read_request(name, source, options, request));
    *kernel = calloc(1, sizeof **kernel);
    return *kernel && ((*kernel)->name = strdup(name)) ? SATOM_OK : NO_MEMORY();
}

satom_status satom_kernel_define(satom_kernel_set *set, const char *name, const char *source,
                                 const satom_kernel_options *options) {
    compile_request request = {0};
    definition *kernel = NULL;
    satom_status status = prepare(set, name, source, options, &request, &kernel);
    char *log = NULL;
    if (status == SATOM_OK) {
        status = satom_build(set->backend, &request, kernel);
        log = kernel->compiled.log;
        kernel->compiled.log = NULL;
    }
    satom_keep_diagnostics(status, log);
    free(request.source);
    if (status == SATOM_OK)
        replace(set, name, kernel);
    else
        free_definitions(kernel);
    return status;
}

satom_status satom_kernel_remove(satom_kernel_set *set, const char *name) {
    REQUIRE(set);
    REQUIRE(name);
    return replace(set, name, NULL) ? SATOM_OK : not_defined(name);
}

satom_status satom_kernel_describe(satom_kernel_set *set, const char *name,
                                   satom_kernel_info *info) {
    REQUIRE(set);
    REQUIRE(name);
    REQUIRE_SIZED(info, satom_kernel_info);
    definition *kernel;
    TRY(hold(set, name, &kernel));
    const satom_kernel_info own = {.parameter_count = kernel->compiled.parameter_count,
                                   .max_block_threads = kernel->limits.block_threads,
                                   .shared_bytes = kernel->shared_bytes,
                                   .from_cache = kernel->from_cache};
    write_sized(info, &own, sizeof own);
    let_go(kernel);
    return SATOM_OK;
}

satom_status satom_kernel_parameter(satom_kernel_set *set, const char *name, size_t index,
                                    satom_parameter *answer) {
    REQUIRE(set);
    REQUIRE(name);
    REQUIRE_SIZED(answer, satom_parameter);
    definition *kernel;
    TRY(hold(set, name, &kernel));
    const size_t count = kernel->compiled.parameter_count;
    if (index < count) {
        const parameter found = kernel->compiled.parameters[index];
        const satom_parameter own = {.is_pointer = (int)found.is_pointer,
                                     .type = found.type,
                                     .is_const = (int)found.is_const,
                                     .bytes = found.bytes};
        write_sized(answer, &own, sizeof own);
    }
    let_go(kernel);
    return index < count ? SATOM_OK
                         : INVALID("`index` is %zu, but %.128s has %zu parameter%s", index, name,
                                   count, count == 1 ? "" : "s");
}

satom_status satom_kernel_launch(satom_kernel_set *set, const char *name, satom_stream *stream,
                                 const satom_launch_shape *shape, const satom_argument *arguments,
                                 size_t argument_count) {
    REQUIRE(set);
    REQUIRE(name);
    if (!set->device)
        return INVALID("this set only compiles for sm_%d: to launch, make a set for a device",
                       set->sm);
    REQUIRE(stream);
    satom_launch_shape own;
    READ_SIZED(shape, satom_launch_shape, &own);
    shape = &own;
    TRY(satom_check_home(stream, "set", set->device));
    definition *kernel;
    TRY(hold(set, name, &kernel));
    satom_status status = satom_check_launch(kernel, shape, arguments, argument_count);
    if (status == SATOM_OK)
        status = set->backend->launch(kernel, stream, shape, arguments);
    let_go(kernel);
    return status;
}
