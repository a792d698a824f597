/* From a compile request to a definition, and what is said about it. */
#include "cache.h"

#include <stdlib.h>
#include <string.h>

static pthread_key_t diagnostics;
static pthread_once_t diagnostics_once = PTHREAD_ONCE_INIT;

static void make_diagnostics_key(void) {
    pthread_key_create(&diagnostics, free);
}

const char *satom_kernel_diagnostics(void) {
    pthread_once(&diagnostics_once, make_diagnostics_key);
    const char *log = pthread_getspecific(diagnostics);
    return log ? log : "";
}

void satom_keep_diagnostics(satom_status status, char *log) {
    if (status != SATOM_OK && (!log || !*log)) {
        free(log);
        log = strdup(satom_error_message());
    }
    pthread_once(&diagnostics_once, make_diagnostics_key);
    free(pthread_getspecific(diagnostics));
    pthread_setspecific(diagnostics, log);
}

void satom_binary_clear(binary *compiled) {
    free(compiled->code);
    free(compiled->symbol);
    free(compiled->log);
    free(compiled->parameters);
    *compiled = (binary){0};
}

/* Puts the log's first error in the message, and adds the remedy for a header left out. */
static satom_status report_errors(const compile_request *request, char **log) {
    static const char *const needing_header[] = {"satom_fetch_", "satom_store",   "satom_load",
                                                 "satom_f16",    "SATOM_RELAXED", "SATOM_SEQ_CST",
                                                 "SATOM_DEVICE", "SATOM_BLOCK"};
    const char *line = strstr(*log, "error:");
    line = line ? line : *log;
    while (line > *log && line[-1] != '\n')
        --line;
    satom_set_message("%.128s does not compile: %.*s", request->name, (int)strcspn(line, "\n"),
                      line);

    const char *note = "";
    for (size_t i = 0; i < sizeof needing_header / sizeof *needing_header; ++i)
        if (strstr(*log, needing_header[i]) && !strstr(request->source, "satom/"))
            note = "note: the source must #include <satom/atomic.h> to use its names\n";
    APPEND(*log, "%s", note);
    return SATOM_COMPILE_ERROR;
}

static satom_status build(const backend *builder, compile_request *request, definition *kernel) {
    binary *compiled = &kernel->compiled;
    cache_entry entry = {0};
    TRY(builder->choose(request));
    if (!request->no_cache)
        satom_cache_locate(request, &entry);
    kernel->from_cache = satom_cache_read(&entry, compiled) &&
                         (!request->device || builder->load(request, kernel) == SATOM_OK);
    if (kernel->from_cache)
        return SATOM_OK;

    satom_binary_clear(compiled);
    const satom_status status = builder->compile(request, compiled);
    if (status == SATOM_COMPILE_ERROR && compiled->log)
        return report_errors(request, &compiled->log);
    TRY(status);
    satom_cache_write(&entry, compiled);
    if (!request->device)
        return SATOM_OK;
    const satom_status loaded = builder->load(request, kernel);
    if (loaded != SATOM_OK)
        satom_binary_clear(compiled);
    return loaded;
}

satom_status satom_build(const backend *builder, compile_request *request, definition *kernel) {
    const fenv_t callers = mask_traps();
    const satom_status status = build(builder, request, kernel);
    restore_traps(&callers);
    free(kernel->compiled.code);
    kernel->compiled.code = NULL;
    return status;
}
