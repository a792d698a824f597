#define _GNU_SOURCE /* dladdr */
#include "nvrtc.h"
#include "jit/signals.h"
#include "runtime/lock.h"
#include "runtime/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { OLDER = 12, NEWER = 13, LOWEST_SM_OF_NEWER = 75 };

#define NVRTC_SYMBOL(result, name, ...) {#name, offsetof(nvrtc, name)},
static const symbol symbols[] = {NVRTC_FUNCTIONS(NVRTC_SYMBOL)};

/* One is loaded when its version is set, and after that only `is_warm` changes. */
static nvrtc named_by_user, by_major[NEWER - OLDER + 1];
static blocking_lock lock;

static void *open_library(const char *path) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user may choose the library */
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* A path in the same folder as `file`. */
static bool beside(const char *file, const char *name, char path[PATH_MAX]) {
    const char *slash = strrchr(file, '/');
    return slash && snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - file), file, name) < PATH_MAX;
}

/* Toolkits keep the headers beside lib/. CUDA 12's wheels keep them in another package. Gives the
 * time at which they were installed, or 0. */
static time_t find_headers(const char *file, nvrtc *compiler) {
    static const char *const folders[] = {"../include", "../../cuda_runtime/include"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; ++i) {
        char folder[PATH_MAX], name[64], header[PATH_MAX];
        struct stat found;
        snprintf(name, sizeof name, "%s/cuda_fp16.h", folders[i]);
        if (beside(file, name, header) && stat(header, &found) == 0 &&
            beside(file, folders[i], folder) && realpath(folder, compiler->headers))
            return found.st_mtime;
    }
    compiler->headers[0] = '\0';
    return 0;
}

/* False if it is no NVRTC of CUDA 12 or later. */
static bool adopt(void *library, nvrtc *compiler) {
    int major, minor;
    Dl_info loaded;
    char file[PATH_MAX], name[64], builtins[PATH_MAX];
    struct stat found;
    if (bind_symbols(library, symbols, sizeof symbols / sizeof *symbols, compiler) != NULL ||
        compiler->nvrtcVersion(&major, &minor) != 0 || major < OLDER ||
        compiler->nvrtcGetNumSupportedArchs(&compiler->sm_count) != 0 ||
        compiler->sm_count > MAX_NVRTC_TARGETS ||
        compiler->nvrtcGetSupportedArchs(compiler->sms) != 0 ||
        !dladdr(dlsym(library, "nvrtcVersion"), &loaded) || !realpath(loaded.dli_fname, file) ||
        stat(file, &found) != 0)
        return false;

    /* NVRTC asks for this by its name alone, which finds it only in the system's folders. */
    snprintf(name, sizeof name, "libnvrtc-builtins.so.%d.%d", major, minor);
    if (beside(file, name, builtins))
        open_library(builtins);
    const time_t headers_time = find_headers(file, compiler);
    /* Patch releases share a version. */
    snprintf(compiler->identity, sizeof compiler->identity, "NVRTC %d.%d %lld %lld %lld", major,
             minor, (long long)found.st_size, (long long)found.st_mtime, (long long)headers_time);
    compiler->version = 1000 * major + 10 * minor;
    return true;
}

static void *open_in(const char *root, int major) {
    static const char *const folders[] = {"lib64", "lib", "."};
    void *library = NULL;
    for (size_t i = 0; i < sizeof folders / sizeof *folders && root && *root && !library; ++i) {
        char path[PATH_MAX];
        if (snprintf(path, PATH_MAX, "%s/%s/libnvrtc.so.%d", root, folders[i], major) < PATH_MAX)
            library = open_library(path);
    }
    return library;
}

/* The name alone also finds a copy that is already loaded from anywhere, as PyTorch's is. */
static void *open_usual(int major) {
    char name[32], versioned[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    snprintf(versioned, sizeof versioned, "/usr/local/cuda-%d", major);
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                           "/usr/local/cuda", versioned};
    void *library = open_library(name);
    for (size_t i = 0; i < sizeof roots / sizeof *roots && !library; ++i)
        library = open_in(roots[i], major);
    return library;
}

static satom_status load_named(const char *path, const int majors[2]) {
    void *library = open_in(path, majors[0]);
    library = library ? library : open_in(path, majors[1]);
    library = library ? library : open_library(path);
    if (library && adopt(library, &named_by_user))
        return SATOM_OK;
    return FAIL(SATOM_UNAVAILABLE,
                "SATOM_NVRTC names no usable NVRTC (%.256s): set it to libnvrtc.so of CUDA 12 or "
                "13, or to its folder, or unset it",
                library ? path : dlerror());
}

int satom_nvrtc_target(const nvrtc *compiler, int sm) {
    int best = 0;
    for (int i = 0; i < compiler->sm_count; ++i)
        if (compiler->sms[i] <= sm && compiler->sms[i] > best)
            best = compiler->sms[i];
    return best;
}

static satom_status find(int sm, int driver, const nvrtc **found) {
    const bool older_first = sm < LOWEST_SM_OF_NEWER || (driver && driver / 1000 < NEWER);
    const int majors[] = {older_first ? OLDER : NEWER, older_first ? NEWER : OLDER};
    const char *path = getenv("SATOM_NVRTC");
    if (path && *path && !named_by_user.version)
        TRY(load_named(path, majors));
    *found = named_by_user.version ? &named_by_user : NULL;
    for (int i = 0; i < 2 && !*found; ++i) {
        nvrtc *compiler = &by_major[majors[i] - OLDER];
        void *library = compiler->version ? NULL : open_usual(majors[i]);
        if (compiler->version || (library && adopt(library, compiler)))
            *found = compiler;
    }
    if (!*found)
        return FAIL(SATOM_UNAVAILABLE,
                    "NVRTC, which compiles kernels for a GPU, is not installed: install the CUDA "
                    "toolkit or run `pip install %s`, and if libnvrtc.so.%d is still not found, "
                    "set SATOM_NVRTC to its path",
                    older_first ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc", majors[0]);
    if (!satom_nvrtc_target(*found, sm))
        return FAIL(SATOM_UNAVAILABLE,
                    "NVRTC %d.%d no longer compiles for sm_%d: install CUDA 12's, as with `pip "
                    "install nvidia-cuda-nvrtc-cu12`, and set SATOM_NVRTC to its path",
                    VERSION_PARTS((*found)->version), sm);
    return SATOM_OK;
}

satom_status satom_nvrtc_find(int sm, int driver, const nvrtc **found) {
    satom_lock(&lock);
    const satom_status status = find(sm, driver, found);
    satom_unlock(&lock);
    return status;
}

static void compile_nothing(void *context) {
    nvrtc *compiler = context;
    void *program;
    if (compiler->nvrtcCreateProgram(&program, "#error", "warm-up", 0, NULL, NULL) != 0)
        return;
    const char *options[] = {"-minimal", "-no-cache"};
    const int known =
        (compiler->version >= FIRST_WITH_MINIMAL) + (compiler->version >= FIRST_WITH_OWN_CACHE);
    compiler->nvrtcCompileProgram(program, known, options);
    compiler->nvrtcDestroyProgram(&program);
    compiler->is_warm = true;
}

void satom_nvrtc_warm_up(const nvrtc *compiler) {
    satom_lock(&lock);
    if (!compiler->is_warm)
        satom_with_handlers_frozen(compile_nothing, (nvrtc *)compiler);
    satom_unlock(&lock);
}
