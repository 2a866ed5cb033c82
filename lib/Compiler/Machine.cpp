//===- Machine.cpp - From LLVM IR to machine code -------------------------===//

#include "Compiler/Machine.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/RuntimeLibcalls.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"

using namespace llvm;

static std::unique_ptr<TargetMachine>
createMachine(const poolir::Target &target) {
  // Inline assembly needs them.
  [[maybe_unused]] static const bool hasParsers = [] {
    LLVMInitializeX86AsmParser();
    LLVMInitializeAArch64AsmParser();
    return true;
  }();
  Triple triple(target.triple);
  std::string unused;
  TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  // A linker can then drop the functions that a program does not call.
  options.FunctionSections = options.DataSections = true;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, target.cpu, target.features, options,
                                Reloc::PIC_));
}

/// A pipeline parsed from text would link every pass that LLVM has.
static ModulePassManager buildCleanUps() {
  LoopPassManager onLoops;
  onLoops.addPass(LoopRotatePass());
  onLoops.addPass(LICMPass(LICMOptions()));

  FunctionPassManager onFunctions;
  onFunctions.addPass(PromotePass());
  onFunctions.addPass(EarlyCSEPass());
  onFunctions.addPass(InstCombinePass());
  onFunctions.addPass(createFunctionToLoopPassAdaptor(std::move(onLoops),
                                                      /*UseMemorySSA=*/true));
  onFunctions.addPass(SimplifyCFGPass());
  onFunctions.addPass(EarlyCSEPass());

  ModulePassManager passes;
  passes.addPass(createModuleToFunctionPassAdaptor(std::move(onFunctions)));
  passes.addPass(GlobalDCEPass());
  return passes;
}

void poolir::optimize(Module &module, const Target &target) {
  std::unique_ptr<TargetMachine> machine = createMachine(target);
  module.setDataLayout(machine->createDataLayout());
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  buildCleanUps().run(module, modules);
  if (machine->getTargetTriple().isAArch64())
    usePairwiseInstructions(module);
  padOddVectors(module);
}

void poolir::addDefinitions(Module &module, StringRef text) {
  SMDiagnostic problem;
  [[maybe_unused]] bool hasFailed =
      parseAssemblyInto({text, "poolir"}, &module, nullptr, problem);
  assert(!hasFailed && "our own LLVM IR must parse");
}

void poolir::limitFrames(Module &module, int bytes) {
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("warn-stack-size", std::to_string(bytes));
}

namespace {
/// Keeps LLVM's warning of a frame beyond its limit, as an error message. An
/// error, such as bad inline assembly, would make LLVM call `exit`. As a fatal
/// one, it reaches the caller of `runIsolated`.
struct ProblemWatcher : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() == DS_Error) {
      raw_string_ostream stream(problem);
      DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      reportFatalUsageError(problem.c_str());
    }
    const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&info);
    if (frame)
      problem = "expected stack frames of at most " +
                std::to_string(frame->getStackLimit()) + " bytes, found " +
                std::to_string(frame->getStackSize()) +
                ": fuse less, with --options=fuse=off";
    return frame != nullptr;
  }

  std::string problem;
};
} // namespace

Error poolir::generateCode(Module &module, const Target &target,
                           CodeGenFileType type, raw_pwrite_stream &stream) {
  std::unique_ptr<TargetMachine> machine = createMachine(target);
  auto watcher = std::make_unique<ProblemWatcher>();
  const std::string &problem = watcher->problem;
  module.getContext().setDiagnosticHandler(std::move(watcher));
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
    return createStringError("the target cannot emit this kind of file");
  passes.run(module);
  if (!problem.empty())
    return createStringError(problem);
  return Error::success();
}

Expected<StringSet<>> poolir::findCalledRoutines(const Module &module,
                                                 const Target &target,
                                                 ArrayRef<std::string> names) {
  StringSet<> called, suspects;
  for (const std::string &name : names) {
    if (module.getNamedValue(name))
      called.insert(name);
    else if (!RTLIB::RuntimeLibcallsInfo::lookupLibcallImplName(name).empty())
      suspects.insert(name);
  }
  if (suspects.empty())
    return called;

  // Only code generation decides which instructions become calls.
  SmallString<0> code;
  raw_svector_ostream stream(code);
  if (Error error = generateCode(*CloneModule(module), target,
                                 CodeGenFileType::ObjectFile, stream))
    return error;
  auto object = cantFail(object::ObjectFile::createObjectFile({code, ""}));
  for (const object::SymbolRef &symbol : object->symbols()) {
    StringRef name = cantFail(symbol.getName());
    if (object->isMachO())
      name.consume_front("_");
    if (suspects.contains(name))
      called.insert(name);
  }
  return called;
}
