/* satom_legalize() as a pass, for opt, llc, clang and LLVM's linkers. */
#include "bridge.h"
#include "default_scope.h"
#include "target.h"

#include <satom/legalize.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Triple.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace {

constexpr char pass_name[] = "satom-legalize";

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): LLVM's options register themselves so
cl::list<std::string> flags(pass_name, cl::value_desc("parameter"),
                            cl::desc("arch=sm_90, ptx=8.4 or default-scope=device"));

/* Reads a list like "arch=sm_61;default-scope=device". */
Error read_parameters(StringRef list, satom_legalize_options &options) {
    for (const StringRef given : split(list, ';')) {
        if (given.empty())
            continue;
        const StringRef key = given.split('=').first;
        const std::string word = given.split('=').second.str();
        satom_lower_error error;
        satom_lower_status status = SATOM_LOWER_OK;
        if (key == "arch")
            status = satom_lower_parse(SATOM_LOWER_ARCHITECTURES, word.c_str(), &options.target.sm,
                                       &error);
        else if (key == "ptx")
            status = satom_lower_parse(SATOM_LOWER_PTX_VERSIONS, word.c_str(), &options.target.ptx,
                                       &error);
        else if (key == "default-scope")
            status = parse_default_scope(word.c_str(), &options.default_scope, &error);
        else
            return createStringError("unknown parameter '" + key +
                                     "'; there are arch, ptx and default-scope");
        if (status != SATOM_LOWER_OK)
            return createStringError(error.message);
    }
    return Error::success();
}

/* opt copies -mcpu and -mattr to the functions only if the module has a triple, and even then lets
 * a function's own attribute stand, which llc will ignore. clang has neither option. */
Error read_codegen_flags(satom_legalize_options &options) {
    const auto &registered = cl::getRegisteredOptions();
    if (const auto *features = static_cast<cl::list<std::string> *>(registered.lookup("mattr")))
        options.target.ptx = ptx_of_features(join(*features, ",").c_str());
    const auto *cpu = static_cast<cl::opt<std::string> *>(registered.lookup("mcpu"));
    return cpu && !cpu->empty() ? read_parameters("arch=" + cpu->getValue(), options)
                                : Error::success();
}

struct LegalizePass : PassInfoMixin<LegalizePass> {
    std::string parameters;

    explicit LegalizePass(StringRef given = "") : parameters(given) {}
    static StringRef name() { return pass_name; }
    /* Neither -O0 nor -opt-bisect-limit may skip it. */
    static bool isRequired() { return true; }

    void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)> /* names */) const {
        out << pass_name;
        if (!parameters.empty())
            out << '<' << parameters << '>';
    }

    /* Each source overrides those before it. */
    Error read_options(satom_legalize_options &options) const {
        if (Error error = read_codegen_flags(options))
            return error;
        return read_parameters(join(flags, ";") + ";" + parameters, options);
    }

    /* Whether it changed the module. */
    bool legalize(Module &module) const {
        /* clang hands a plugin the host's half of a CUDA file too. */
        const Triple triple(LLVMGetTarget(wrap(&module)));
        if (!triple.isNVPTX() && !triple.str().empty())
            return false;
        satom_legalize_options options = {};
        satom_legalize_report report = {};
        options.size = sizeof options;
        report.size = sizeof report;
        if (Error error = read_options(options))
            diagnose(wrap(&module.getContext()), LLVMDSError, toString(std::move(error)).c_str());
        else
            satom_legalize(wrap(&module), &options, &report);
        return report.rewritten != 0;
    }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /* analyses */) const {
        return legalize(module) ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }
};

bool parse_pass(StringRef text, ModulePassManager &passes,
                ArrayRef<PassBuilder::PipelineElement> inner) {
    if (!PassBuilder::checkParametrizedPassName(text, pass_name) || !inner.empty())
        return false;
    passes.addPass(LegalizePass(text.drop_front(StringRef(pass_name).size()).trim("<>")));
    return true;
}

/* It goes last, since the optimizer sees through LLVM's atomics but not through assembly. It does
 * not wait for a link-time pipeline, which may well run without the plugin. */
void register_callbacks(PassBuilder &builder) {
    if (const char *mismatch = check_llvm_version())
        report_fatal_error(mismatch, /* gen_crash_diag */ false);
    const auto add = [](ModulePassManager &passes, auto...) { passes.addPass(LegalizePass()); };
    /* For options such as -print-after. */
    if (PassInstrumentationCallbacks *instrumentation = builder.getPassInstrumentationCallbacks())
        instrumentation->addClassToPassName(LegalizePass::name(), pass_name);
    builder.registerPipelineParsingCallback(parse_pass);
    builder.registerOptimizerLastEPCallback(add);
    builder.registerFullLinkTimeOptimizationLastEPCallback(add);
}

#if LLVM_VERSION_MAJOR >= 22
/* llc runs no pipeline, so this is the pass's only turn there. Gives whether to stop: clang
 * generates code even after an error, and would abort on the atomics that are left. */
bool before_codegen(Module &module, TargetMachine &machine, CodeGenFileType /* type */,
                    raw_pwrite_stream & /* out */) {
    if (!machine.getTargetTriple().isNVPTX())
        return false;
    const DiagnosticHandler &diagnostics = *module.getContext().getDiagHandlerPtr();
    if (!diagnostics.HasErrors)
        LegalizePass().legalize(module);
    return diagnostics.HasErrors;
}
#endif

} // namespace

extern "C" SATOM_LEGALIZE_API PassPluginLibraryInfo llvmGetPassPluginInfo() {
    PassPluginLibraryInfo info = {LLVM_PLUGIN_API_VERSION, pass_name, SATOM_PLUGIN_VERSION,
                                  register_callbacks};
#if LLVM_VERSION_MAJOR >= 22
    info.PreCodeGenCallback = before_codegen;
#endif
    return info;
}
