#include "source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"

enum { MAX_FLAGS = 4096 };

/* The name is written into source, so it may hold nothing that could end an expression. */
static satom_status check_name(const char *name, bool cxx) {
    const size_t length = strnlen(name, SATOM_KERNEL_MAX_NAME + 1);
    if (length == 0 || length > SATOM_KERNEL_MAX_NAME)
        return INVALID("`name` must have from 1 to %d characters", SATOM_KERNEL_MAX_NAME);
    if (name[strspn(name, cxx ? IDENTIFIER ":<>,*- " : IDENTIFIER)] || strspn(name, "0123456789"))
        return INVALID("\"%.128s\" is not a kernel's name: use ASCII letters, digits and _, with "
                       "no digit first%s",
                       name, cxx ? ", or a C++ name such as ns::fill<float>" : "");
    return SATOM_OK;
}

static satom_status read_options(const satom_kernel_options *options, compile_request *request) {
    satom_kernel_options own;
    READ_SIZED(options, satom_kernel_options, &own);
    options = &own;
    request->no_cache = options->no_cache != 0;
    if (options->flag_count > MAX_FLAGS)
        return INVALID("there are %zu flags, and the limit is %d", options->flag_count, MAX_FLAGS);
    for (size_t i = 0; i < options->flag_count; ++i) {
        const char *flag = options->flags ? options->flags[i] : NULL;
        if (!flag || flag[0] != '-' || strpbrk(flag, "\r\n"))
            return INVALID("flag %zu must be one option on one line, such as -DBINS=256", i + 1);
    }
    if (options->file_name && strnlen(options->file_name, PATH_MAX) == PATH_MAX)
        return INVALID("`options->file_name` must have fewer than %d bytes", PATH_MAX);
    if (options->file_name && *options->file_name)
        request->file_name = options->file_name;
    request->flags = options->flags;
    request->flag_count = options->flag_count;
    return SATOM_OK;
}

static satom_status read_source(const char *source, char **clean) {
    const size_t length = strnlen(source, (size_t)SATOM_KERNEL_MAX_SOURCE + 1);
    if (length > SATOM_KERNEL_MAX_SOURCE)
        return INVALID("the source is longer than %d MiB", SATOM_KERNEL_MAX_SOURCE >> 20);
    if (satom_starts_with(source, "\xff\xfe") || satom_starts_with(source, "\xfe\xff"))
        return INVALID("the source is UTF-16: save it as UTF-8");
    char *to = *clean = malloc(length + 1);
    if (!to)
        return NO_MEMORY();
    for (const char *from = source; *from; ++from) {
        /* Files that were joined bring their marks along. */
        if ((to == *clean || to[-1] == '\n') && satom_starts_with(from, UTF8_MARK))
            from += strlen(UTF8_MARK) - 1;
        else if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return SATOM_OK;
}

satom_status satom_read_request(const char *name, const char *source,
                                const satom_kernel_options *options, compile_request *request) {
    request->name = name;
    request->file_name = "kernel";
    TRY(check_name(name, request->sm != 0));
    if (options)
        TRY(read_options(options, request));
    return read_source(source, &request->source);
}

/* The two exceptions are meant for the compiler's own header. */
bool satom_flag_is_macro(const char *flag) {
    return (flag[1] == 'D' || flag[1] == 'U') && flag[2] != '_' &&
           !satom_starts_with(flag + 2, "NDEBUG");
}

static char *directive_for(const char *flag) {
    const char *name = flag + 2, *value = strchr(name, '=');
    if (flag[1] == 'U')
        return satom_format("#undef %s\n\n", name);
    return satom_format("#define %.*s %s\n\n", (int)strcspn(name, "="), name,
                        value ? value + 1 : "1");
}

/* For a string literal. A question mark could start a trigraph. */
static void escape(const char *path, char to[2 * PATH_MAX]) {
    for (; *path; ++path) {
        if (strchr("\"\\?", *path))
            *to++ = '\\';
        *to++ = (char)((unsigned char)*path < ' ' ? ' ' : *path);
    }
    *to = '\0';
}

/* Lines of the caller's text end twice, in case they end with a backslash. */
char *satom_translation_unit(const char *before, const compile_request *request,
                             const char *after) {
    char *unit = satom_format("%s#include <satom/portable.h>\n#line 1 \"flags\"\n", before);
    for (size_t i = 0; i < request->flag_count; ++i)
        if (satom_flag_is_macro(request->flags[i]))
            unit = satom_join(unit, directive_for(request->flags[i]));
    char file_name[2 * PATH_MAX];
    escape(request->file_name, file_name);
    APPEND(unit, "#line 1 \"%s\"\n%s\n\n%s", file_name, request->source, after);
    return unit;
}

/* `operand` is what follows an #include. */
static bool names_known_header(const char *operand, const char *toolkit) {
    operand += strspn(operand, " \t(");
    if (*operand != '<' && *operand != '"')
        return false;
    const char *name = operand + 1;
    const size_t length = strcspn(name, ">\"\n");
    for (int i = 0; i < satom_header_count; ++i)
        if (strlen(satom_header_names[i]) == length &&
            satom_starts_with(name, satom_header_names[i]))
            return true;
    char path[PATH_MAX];
    return toolkit && *operand == '<' && *name != '.' && *name != '/' &&
           snprintf(path, sizeof path, "%s/%.*s", toolkit, (int)length, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static bool reads_the_clock(const char *string) {
    return strstr(string, "__DATE__") || strstr(string, "__TIME");
}

static bool flag_is_self_contained(const char *flag) {
    return !strstr(flag, "-I") && !strstr(flag, "include") && !reads_the_clock(flag);
}

/* A directive in a comment or a dead branch counts too, which costs only a compilation. */
bool satom_is_self_contained(const compile_request *request) {
    const char *source = request->source;
    for (const char *at = source; (at = strstr(at, "include")); at += strlen("include")) {
        const char *before = at;
        while (before > source && strchr(" \t", before[-1]))
            --before;
        /* After #, its digraph, a comment, a spliced line, or __has_. */
        const bool directive = before > source && strchr("#:/\n_", before[-1]);
        if (directive && !names_known_header(at + strlen("include"), request->toolkit))
            return false;
    }
    for (size_t i = 0; i < request->flag_count; ++i)
        if (!flag_is_self_contained(request->flags[i]))
            return false;
    return !reads_the_clock(source) &&
           (!request->compiler_flags || flag_is_self_contained(request->compiler_flags));
}
