#include "bridge.h"

#include <llvm-c/DebugInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

static constexpr char prefix[] = "satom-legalize: ";

const char *check_llvm_version() {
    unsigned major = 0;
    LLVMGetVersion(&major, nullptr, nullptr);
    return major == LLVM_VERSION_MAJOR ? nullptr
                                       : "libsatom-legalize was built for LLVM " LLVM_VERSION_STRING
                                         ", and this program has another major version";
}

void diagnose(LLVMContextRef context, LLVMDiagnosticSeverity severity, const char *message) {
    unwrap(context)->diagnose(DiagnosticInfoGeneric(Twine(prefix) + message,
                                                    severity == LLVMDSError ? DS_Error : DS_Note));
}

static StringRef file_of(const DebugLoc &place) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(wrap(place.getScope()));
    unsigned length = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
    return {name, length};
}

void diagnose_instruction(LLVMValueRef instruction, const char *problem) {
    const Instruction &atomic = *unwrap<Instruction>(instruction);
    std::string message;
    raw_string_ostream out(message);
    out << prefix << problem << '\n' << atomic;
    /* The innermost place is often in a header, so the error stands at the outermost. */
    DebugLoc place = atomic.getDebugLoc();
    for (; place && place.getInlinedAt(); place = place.getInlinedAt())
        out << "\n  inlined from " << file_of(place) << ':' << place.getLine();
    /* clang puts this kind at its place in the source or, without debug info, at its function. */
    atomic.getContext().diagnose(DiagnosticInfoUnsupported(*atomic.getFunction(), message, place));
}

LLVMBool has_syncscope(LLVMValueRef instruction, const char *name) {
    const LLVMContext &context = unwrap(instruction)->getContext();
    return context.getSyncScopeName(LLVMGetAtomicSyncScopeID(instruction)) == StringRef(name);
}

LLVMBasicBlockRef split_block_before(LLVMValueRef instruction, const char *name) {
    const BasicBlock::iterator first = unwrap<Instruction>(instruction)->getIterator();
    BasicBlock *head = first->getParent();
    /* Outside the entry block an alloca is dynamic, which older targets lack. */
    for (Instruction &later : make_early_inc_range(make_range(first, head->end())))
        if (const auto *slot = dyn_cast<AllocaInst>(&later); slot && slot->isStaticAlloca())
            later.moveBefore(*head, first);
    BasicBlock *tail = head->splitBasicBlock(first, name);
    head->getTerminator()->eraseFromParent();
    return wrap(tail);
}
