/* satom_legalize() as a compiler calls it. */
#undef NDEBUG
#include <satom/legalize.h>

#include <assert.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name, attributes, body)                                                           \
    "define void @" name "(ptr %p) " attributes " {\n" body "\nret void\n}\n"
#define ADD "atomicrmw add ptr %p, i32 1 seq_cst\n"
#define LOOP "atomicrmw usub_sat ptr %p, i32 1 syncscope(\"device\") acquire\n"
#define WIDE "atomicrmw xchg ptr %p, i128 1 monotonic\n"

typedef struct subject {
    LLVMContextRef context;
    LLVMModuleRef module;
    int errors;
    char said[4096];
} subject;

static void record(LLVMDiagnosticInfoRef diagnostic, void *context) {
    subject *it = context;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    const size_t used = strlen(it->said);
    snprintf(it->said + used, sizeof it->said - used, "%s", text);
    it->errors += LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError;
    LLVMDisposeMessage(text);
}

static void parse(subject *it, const char *text) {
    *it = (subject){.context = LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(it->context, record, it);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
    const LLVMBool failed = LLVMParseIRInContext(it->context, buffer, &it->module, NULL);
    assert(!failed);
}

static satom_legalize_options for_sm(int sm) {
    return (satom_legalize_options){.size = sizeof(satom_legalize_options), .target = {.sm = sm}};
}

/* Bitcode holds more than text does, such as the context's syncscopes. */
static void fails(const char *text, const satom_legalize_options *options,
                  satom_lower_status status, int errors, const char *cause) {
    subject it;
    parse(&it, text);
    satom_legalize_report report = {.size = sizeof report, .rewritten = 77};
    LLVMMemoryBufferRef before = LLVMWriteBitcodeToMemoryBuffer(it.module);
    const satom_lower_status found = satom_legalize(it.module, options, &report);
    LLVMMemoryBufferRef after = LLVMWriteBitcodeToMemoryBuffer(it.module);
    assert(found == status && it.errors == errors && strstr(it.said, cause));
    assert(report.rewritten == 77 && LLVMGetBufferSize(before) == LLVMGetBufferSize(after));
    assert(memcmp(LLVMGetBufferStart(before), LLVMGetBufferStart(after),
                  LLVMGetBufferSize(after)) == 0);
    LLVMDisposeMemoryBuffer(before);
    LLVMDisposeMemoryBuffer(after);
    LLVMContextDispose(it.context);
}

static void gives(const char *text, const satom_legalize_options *options, size_t rewritten, int sm,
                  int ptx) {
    subject it;
    parse(&it, text);
    satom_legalize_report report = {.size = sizeof report};
    satom_lower_status status = satom_legalize(it.module, options, &report);
    assert(status == SATOM_LOWER_OK && it.errors == 0);
    assert(report.rewritten == rewritten && report.target.sm == sm && report.target.ptx == ptx);
    assert(!LLVMVerifyModule(it.module, LLVMPrintMessageAction, NULL));
    status = satom_legalize(it.module, options, &report);
    assert(status == SATOM_LOWER_OK && report.rewritten == 0);
    LLVMContextDispose(it.context);
}

static void test_targets(void) {
    satom_legalize_options options = for_sm(90);
    gives(FUNCTION("f", "", LOOP LOOP ADD), &options, 3, 90, 78);
    gives(FUNCTION("f", "", WIDE), &options, 1, 90, 84);
    gives(FUNCTION("f", "\"target-cpu\"=\"sm_52\"", ADD), &options, 1, 90, 78);
    gives(FUNCTION("f", "\"target-cpu\"=\"sm_52\"", ADD)
              FUNCTION("g", "\"target-cpu\"=\"sm_80\"", "") FUNCTION("h", "", ADD),
          NULL, 2, 80, 70);
    gives(FUNCTION("f", "", ""), NULL, 0, 0, 0);
    options = for_sm(52);
    options.default_scope = SATOM_DEVICE;
    gives(FUNCTION("f", "", ADD), &options, 1, 52, 41);
}

static void test_an_error_changes_nothing(void) {
    satom_legalize_options options = for_sm(52);
    fails(FUNCTION("f", "", LOOP ADD) FUNCTION("g", "", WIDE LOOP), &options, SATOM_LOWER_REFUSED,
          2, "in function g");
    fails("target triple = \"x86_64-linux-gnu\"\n" FUNCTION("f", "", LOOP), &options,
          SATOM_LOWER_INVALID, 1, "x86_64");
    fails("target datalayout = \"p:32:32\"\n" FUNCTION("f", "", LOOP), &options,
          SATOM_LOWER_INVALID, 1, "pointers of 4 bytes");
    fails(FUNCTION("f", "", ADD), NULL, SATOM_LOWER_INVALID, 1, "name a target");
    fails(FUNCTION("f", "\"target-cpu\"=\"gfx90a\"", ADD), NULL, SATOM_LOWER_INVALID, 1, "gfx90a");
    options = for_sm(35);
    fails(FUNCTION("f", "", LOOP), &options, SATOM_LOWER_INVALID, 1, "the oldest target is sm_50");
    options = for_sm(90);
    options.default_scope = SATOM_BLOCK;
    fails(FUNCTION("f", "", ADD), &options, SATOM_LOWER_INVALID, 1, "system or device");
    const satom_lower_status status = satom_legalize(NULL, NULL, NULL);
    assert(status == SATOM_LOWER_INVALID);
}

static void test_sizes(void) {
    struct {
        satom_legalize_options known;
        size_t later;
    } grown = {for_sm(90), 0};
    grown.known.size = sizeof grown;
    gives(FUNCTION("f", "", ADD), &grown.known, 1, 90, 78);
    grown.later = 1;
    fails(FUNCTION("f", "", ADD), &grown.known, SATOM_LOWER_INVALID, 1, "newer than this library");
    grown.known.size = 0;
    fails(FUNCTION("f", "", ADD), &grown.known, SATOM_LOWER_INVALID, 1, "sizeof");
}

/* Its functions look empty, so their atomics would reach llc as they are. */
static void test_a_lazy_module_is_refused(void) {
    subject it;
    parse(&it, FUNCTION("f", "", ADD));
    LLVMModuleRef lazy;
    const LLVMBool failed = LLVMGetBitcodeModuleInContext2(
        it.context, LLVMWriteBitcodeToMemoryBuffer(it.module), &lazy);
    const satom_legalize_options options = for_sm(90);
    const satom_lower_status status = satom_legalize(lazy, &options, NULL);
    assert(!failed && status == SATOM_LOWER_INVALID && strstr(it.said, "lazily"));
    LLVMContextDispose(it.context);
}

int main(void) {
    test_targets();
    test_an_error_changes_nothing();
    test_sizes();
    test_a_lazy_module_is_refused();
    puts("ok");
}
