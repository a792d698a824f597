#include "files.h"

#include <errno.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void report(const char *problem, const char *path, char *details) {
    const size_t length = strlen(details);
    fprintf(stderr, "satom-legalize: %s %s: %s%s", problem, path, details,
            length && details[length - 1] == '\n' ? "" : "\n");
    LLVMDisposeMessage(details);
}

/* LLVM's readers abort on some broken modules, and can fault on damaged bitcode. */
static void give_up(const char *reason) {
    fprintf(stderr, "satom-legalize: LLVM cannot go on with this module: %s\n", reason);
    _Exit(EXIT_FAILURE);
}

static void give_up_reading(int signal_number) {
    static const char message[] = "satom-legalize: the input is too damaged for LLVM to read\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    (void)signal_number;
    _Exit(EXIT_FAILURE);
}

static void handle_faults(void (*handler)(int)) {
    signal(SIGSEGV, handler);
    signal(SIGABRT, handler);
    signal(SIGILL, handler);
}

/* LLVM takes no byte order mark, which some editors add. */
static LLVMMemoryBufferRef without_byte_order_mark(LLVMMemoryBufferRef file, const char *path) {
    static const char mark[] = "\xef\xbb\xbf";
    const size_t skipped = sizeof mark - 1;
    const size_t size = LLVMGetBufferSize(file);
    if (size < skipped || memcmp(LLVMGetBufferStart(file), mark, skipped) != 0)
        return file;
    LLVMMemoryBufferRef rest = LLVMCreateMemoryBufferWithMemoryRangeCopy(
        LLVMGetBufferStart(file) + skipped, size - skipped, path);
    LLVMDisposeMemoryBuffer(file);
    return rest;
}

static bool is_valid(LLVMModuleRef module, const char *path) {
    char *details = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &details)) {
        report("invalid IR in", path, details);
        return false;
    }
    LLVMDisposeMessage(details);
    return true;
}

LLVMModuleRef read_module(LLVMContextRef context, const char *path) {
    LLVMMemoryBufferRef file;
    char *details = NULL;
    if (strcmp(path, "-") == 0 ? LLVMCreateMemoryBufferWithSTDIN(&file, &details)
                               : LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &details)) {
        report("cannot read", path, details);
        return NULL;
    }

    LLVMModuleRef module = NULL;
    LLVMInstallFatalErrorHandler(give_up);
    handle_faults(give_up_reading);
    /* The parser takes over the buffer. */
    if (LLVMParseIRInContext(context, without_byte_order_mark(file, path), &module, &details)) {
        report("cannot parse", path, details);
    } else if (!is_valid(module, path)) {
        LLVMDisposeModule(module);
        module = NULL;
    }
    handle_faults(SIG_DFL);
    return module;
}

static bool write_bytes(const char *bytes, size_t size, const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "wb");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        fprintf(stderr, "satom-legalize: cannot write %s: %s\n", path, strerror(errno));
    return written;
}

bool write_module(LLVMModuleRef module, const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".bc") == 0) {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
        const bool written =
            write_bytes(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), path);
        LLVMDisposeMemoryBuffer(bitcode);
        return written;
    }
    char *text = LLVMPrintModuleToString(module);
    const bool written = write_bytes(text, strlen(text), path);
    LLVMDisposeMessage(text);
    return written;
}
