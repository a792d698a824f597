/* lower-properties SEED COUNT: puts seeded requests, sound and unsound, through the whole API on
 * several threads at once, and checks what must hold for any of them. */
#include <satom/lower.h>

#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { THREADS = 3 };

typedef struct worker {
    uint64_t seed;
    long count;
    long statuses[SATOM_LOWER_SHORT_BUFFER + 1];
} worker;

static int below(worker *self, int limit) {
    self->seed = self->seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((self->seed >> 33) % (uint64_t)limit);
}

/* Usually a value from `first` to `last`, and now and then one that is just or far outside. */
static int mostly(worker *self, int first, int last) {
    const int strays[] = {first - 1, last + 1, 0, -1, INT_MIN, INT_MAX, below(self, INT_MAX)};
    return below(self, 40) ? first + below(self, last - first + 1)
                           : strays[below(self, COUNT_OF(strays))];
}

static int mostly_one_of(worker *self, const int *values, int count) {
    const int value = values[below(self, count)];
    return mostly(self, value, value);
}
#define MOSTLY_ONE_OF(self, values) mostly_one_of(self, values, COUNT_OF(values))

static const int orders[] = {SATOM_RELAXED, SATOM_ACQUIRE, SATOM_RELEASE, SATOM_ACQ_REL,
                             SATOM_SEQ_CST};
static const int scopes[] = {SATOM_THREAD, SATOM_BLOCK, SATOM_CLUSTER, SATOM_DEVICE, SATOM_SYSTEM};

static satom_lower_request random_request(worker *self) {
#define CONSTANT(constant, ...) constant,
    static const int types[] = {SATOM_TYPES(CONSTANT)};
    static const int spaces[] = {0, SATOM_GLOBAL, SATOM_SHARED, SATOM_GENERIC};
    satom_lower_request request = {.size = sizeof request};
    request.target.sm = mostly(self, 50, 125);
    request.target.ptx = below(self, 2) ? 0 : mostly(self, 60, 92);
    request.op = mostly(self, SATOM_OP_LOAD, SATOM_OP_COUNT - 1);
    request.type = request.op == SATOM_OP_FENCE ? 0 : types[below(self, COUNT_OF(types))];
    request.type = mostly(self, request.type, request.type);
    request.order = MOSTLY_ONE_OF(self, orders);
    request.failure_order =
        request.op == SATOM_OP_CAS ? MOSTLY_ONE_OF(self, orders) : mostly(self, 0, 0);
    request.scope = MOSTLY_ONE_OF(self, scopes);
    request.space = MOSTLY_ONE_OF(self, spaces);
    request.no_result = below(self, 4) ? 0 : mostly(self, 1, 1);
    request.native_only = below(self, 8) ? 0 : mostly(self, 1, 1);
    return request;
}

/* Names of the greatest length are what SATOM_LOWER_MAX_TEXT has to allow for. */
static satom_lower_options random_options(worker *self, int type, const char *long_name) {
    const char *name = below(self, 2) ? long_name : NULL;
    const char *high = SATOM_BYTES(type) == 16 ? name : NULL;
    return (satom_lower_options){.size = sizeof(satom_lower_options),
                                 .format = below(self, SATOM_LOWER_JSON + 1),
                                 .explain = below(self, 2),
                                 .opaque_pointers = below(self, 2),
                                 .name = name,
                                 .address = name,
                                 .value = {name, high},
                                 .expected = {name, high},
                                 .result = {name, high}};
}

static int is_explained(satom_lower_status status, const satom_lower_error *error) {
    const size_t length = strlen(error->message);
    return (status == SATOM_LOWER_OK) == (length == 0) && length + 1 < sizeof error->message;
}

/* The buffers are of the exact size, so that the sanitizer sees any byte too many. */
static void check_capacity(const satom_lower_request *request, const satom_lower_options *options,
                           const char *text, size_t capacity) {
    char *buffer = capacity ? malloc(capacity) : NULL;
    satom_lower_error error;
    size_t length;
    const satom_lower_status status =
        satom_lower_render(request, options, buffer, capacity, &length, &error);
    const int fits = capacity > strlen(text);
    REQUIRE(status == (fits ? SATOM_LOWER_OK : SATOM_LOWER_SHORT_BUFFER));
    REQUIRE(length == strlen(text) && is_explained(status, &error));
    REQUIRE(!buffer || strcmp(buffer, fits ? text : "") == 0);
    free(buffer);
}

static void check_plan(const satom_lower_request *request, const satom_lower_plan *plan) {
    REQUIRE(satom_lower_word(SATOM_LOWER_KINDS, plan->kind) && strlen(plan->why) > 0);
    REQUIRE(!request->native_only || plan->kind != SATOM_LOWER_EMULATED);
    REQUIRE(plan->scope == request->scope ||
            (plan->scope == SATOM_DEVICE && request->scope != SATOM_SYSTEM));
    REQUIRE(plan->target.sm <= request->target.sm);
    REQUIRE(!request->target.ptx || plan->target.ptx <= request->target.ptx);

    satom_lower_request lowest = *request;
    lowest.target = plan->target;
    char asked[SATOM_LOWER_MAX_TEXT];
    char same[SATOM_LOWER_MAX_TEXT];
    REQUIRE(satom_lower_render(request, NULL, asked, sizeof asked, NULL, NULL) == SATOM_LOWER_OK);
    REQUIRE(satom_lower_render(&lowest, NULL, same, sizeof same, NULL, NULL) == SATOM_LOWER_OK);
    REQUIRE(strcmp(asked, same) == 0 && !strstr(asked, "trap"));
}

static void check_request(worker *self, const char *long_name) {
    const satom_lower_request request = random_request(self);
    const satom_lower_options options = random_options(self, request.type, long_name);
    satom_lower_plan plan = {.size = sizeof plan, .kind = -1};
    satom_lower_error error;
    const satom_lower_status status = satom_lower_make_plan(&request, &plan, &error);
    REQUIRE(status < SATOM_LOWER_SHORT_BUFFER && is_explained(status, &error));
    self->statuses[status]++;

    char text[SATOM_LOWER_MAX_TEXT];
    size_t length;
    text[0] = 'x';
    REQUIRE(satom_lower_render(&request, &options, text, sizeof text, &length, &error) == status);
    REQUIRE(is_explained(status, &error) && length == strlen(text));
    if (status != SATOM_LOWER_OK) {
        REQUIRE(length == 0 && plan.kind == -1);
        return;
    }
    check_plan(&request, &plan);
    check_capacity(&request, &options, text, length + 1);
    check_capacity(&request, &options, text, length);
    check_capacity(&request, &options, text, (size_t)below(self, (int)length + 1));
}

static void check_word(worker *self) {
    static const char alphabet[] = "sm_0189.afptxSM+-, \"\\\n\x80";
    const int vocabulary = mostly(self, SATOM_LOWER_OPS, SATOM_LOWER_PTX_VERSIONS);
    const int length = below(self, 50) ? below(self, 7) : below(self, 2000);
    char *word = calloc((size_t)length + 1, 1);
    for (int i = 0; i < length; i++)
        word[i] = alphabet[below(self, COUNT_OF(alphabet) - 1)];
    satom_lower_error error;
    int value = -7;
    const satom_lower_status status = satom_lower_parse(vocabulary, word, &value, &error);
    REQUIRE(is_explained(status, &error) && (status == SATOM_LOWER_OK) == (value != -7));
    REQUIRE(!strchr(error.message, '\n'));
    free(word);

    const int number =
        below(self, 2) ? mostly(self, 0, SATOM_OP_COUNT - 1) : MOSTLY_ONE_OF(self, orders);
    const char *known = satom_lower_word(vocabulary, number);
    REQUIRE(!known || (!satom_lower_parse(vocabulary, known, &value, NULL) && value == number));
}

static void *work(void *argument) {
    worker *self = argument;
    char long_name[SATOM_LOWER_MAX_NAME + 1] = "";
    memset(long_name, 'n', SATOM_LOWER_MAX_NAME);
    for (long i = 0; i < self->count; i++) {
        check_request(self, long_name);
        check_word(self);
    }
    return NULL;
}

static satom_lower_error last;

static int is_invalid(satom_lower_status status, const char *cause) {
    return status == SATOM_LOWER_INVALID && strstr(last.message, cause);
}

static void check_bad_arguments(void) {
    const satom_lower_request good = {
        sizeof good,          {90, 0}, .op = SATOM_OP_ADD, .type = SATOM_U8, .order = SATOM_RELAXED,
        .scope = SATOM_DEVICE};
    satom_lower_request unsized = good;
    unsized.size = 0;
    satom_lower_plan plan = {.size = sizeof plan};
    char text[SATOM_LOWER_MAX_TEXT];
    char too_long[SATOM_LOWER_MAX_NAME + 2] = "";
    memset(too_long, 'n', SATOM_LOWER_MAX_NAME + 1);
    int value;

    REQUIRE(is_invalid(satom_lower_make_plan(NULL, &plan, &last), "request is null"));
    REQUIRE(is_invalid(satom_lower_make_plan(&good, NULL, &last), "plan is null"));
    REQUIRE(is_invalid(satom_lower_make_plan(&unsized, &plan, &last), "size of the request"));
    REQUIRE(is_invalid(satom_lower_make_plan(&good, &(satom_lower_plan){0}, &last), "size of"));
    REQUIRE(is_invalid(satom_lower_render(NULL, NULL, text, 9, NULL, &last), "request is null"));
    REQUIRE(is_invalid(satom_lower_render(&good, NULL, NULL, 9, NULL, &last), "buffer is null"));
    REQUIRE(is_invalid(satom_lower_parse(SATOM_LOWER_OPS, NULL, &value, &last), "word is null"));
    REQUIRE(is_invalid(satom_lower_parse(SATOM_LOWER_OPS, "add", NULL, &last), "value is null"));
    REQUIRE(is_invalid(satom_lower_check_target(good.target, NULL, &last), "is null"));
    REQUIRE(satom_lower_make_plan(NULL, NULL, NULL) == SATOM_LOWER_INVALID);
    REQUIRE(!satom_lower_note_text(0) && !satom_lower_note_text(3));

    const size_t size = sizeof(satom_lower_options);
    const satom_lower_options bad_options[] = {
        {.size = size + 1},
        {size, .format = -1},
        {size, .format = SATOM_LOWER_HEADER},
        {size, .format = SATOM_LOWER_LIBSPIRV},
        {size, .explain = 1, .address = ""},
        {size, .address = too_long},
        {size, SATOM_LOWER_JSON, .value = {"a\"b"}},
        {size, .result = {"%r1", "satom_new"}},
        {size, SATOM_LOWER_LLVM, .name = "1st"},
        {size, SATOM_LOWER_CUDA, .name = too_long},
    };
    for (int i = 0; i < COUNT_OF(bad_options); i++) {
        const satom_lower_status status =
            satom_lower_render(&good, &bad_options[i], text, sizeof text, NULL, &last);
        REQUIRE(is_invalid(status, " ") && text[0] == '\0');
    }
}

static void check_library(satom_target target, int format) {
    size_t length;
    char stub[64];
    REQUIRE(satom_lower_library(target, format, stub, sizeof stub, &length, &last) ==
            SATOM_LOWER_SHORT_BUFFER);
    REQUIRE(stub[0] == '\0' && strstr(last.message, "needs a buffer"));
    char *text = malloc(length + 1);
    REQUIRE(satom_lower_library(target, format, text, length + 1, NULL, NULL) == SATOM_LOWER_OK);
    const char *last_function = format == SATOM_LOWER_LIBSPIRV ? "__spirv_ControlBarrier"
                                                               : "satom_atomic_store_add_exact_f64";
    REQUIRE(strlen(text) == length && strstr(text, last_function));
    free(text);
}

static void check_libraries(void) {
    check_library((satom_target){0, 0}, SATOM_LOWER_HEADER);
    check_library((satom_target){0, 40}, SATOM_LOWER_LLVM);
    check_library((satom_target){0, 60}, SATOM_LOWER_LIBSPIRV);
    check_library((satom_target){INT_MAX, INT_MAX}, SATOM_LOWER_PTX);
    const satom_target old = {90, 70};
    REQUIRE(is_invalid(satom_lower_library(old, SATOM_LOWER_PTX, NULL, 0, NULL, &last), "too old"));
    REQUIRE(is_invalid(satom_lower_library(old, 99, NULL, 0, NULL, &last), "formats"));
    REQUIRE(is_invalid(satom_lower_library(old, SATOM_LOWER_LLVM, NULL, 1, NULL, &last), "null"));
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    check_bad_arguments();
    check_libraries();

    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){
            strtoull(argv[1], NULL, 10) * THREADS + (uint64_t)i, strtol(argv[2], NULL, 10), {0}};
        REQUIRE(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        REQUIRE(pthread_join(threads[i], NULL) == 0);
        const long *statuses = workers[i].statuses;
        printf("%ld served, %ld refused, %ld invalid\n", statuses[SATOM_LOWER_OK],
               statuses[SATOM_LOWER_REFUSED], statuses[SATOM_LOWER_INVALID]);
    }
    return 0;
}
