//===- Compiler.cpp - From text to machine code ---------------------------===//

#include "Compiler/Compiler.h"
#include "ABI/Wrapper.h"
#include "Compiler/Optimize.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "poolir/Schedule/Target.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace poolir;

llvm::Error poolir::parseOptions(StringRef text, PipelineOptions &options) {
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (succeeded(options.parseFromString(text, stream)))
    return llvm::Error::success();
  return llvm::createStringError("expected pipeline options, found '" + text +
                                 "' " + StringRef(problem).trim());
}

llvm::MemoryBufferRef poolir::skipByteOrderMark(llvm::MemoryBufferRef source) {
  StringRef text = source.getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return {text, source.getBufferIdentifier()};
}

/// Whether anything may write to the memref `value`, or to a view of it. One
/// that a branch or a yield hands on is not followed, and counts as written.
static bool mayBeWritten(Value value) {
  return isa<MemRefType>(value.getType()) &&
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           if (auto view = dyn_cast<bufferization::ToTensorOp>(user))
             return view.getWritable();
           if (user->hasTrait<OpTrait::IsTerminator>())
             return !isa<func::ReturnOp>(user);
           if (isMemoryEffectFree(user))
             return llvm::any_of(user->getResults(), mayBeWritten);
           return !isa<MemoryEffectOpInterface>(user) ||
                  hasEffect<MemoryEffects::Write>(user, value);
         });
}

/// A tensor is written only if its function hands it over to bufferization.
static bool mayWrite(func::FuncOp function, BlockArgument argument) {
  auto writable = function.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  return (writable && writable.getValue()) || mayBeWritten(argument);
}

static Parameter describe(Type type, bool isWritten) {
  Parameter parameter;
  parameter.isWritten = isWritten;
  llvm::raw_string_ostream(parameter.type) << type;
  if (auto memref = dyn_cast<MemRefType>(type)) {
    parameter.isArray = true;
    parameter.rank = memref.getRank();
    llvm::append_range(parameter.fields, getLayoutFields(memref));
    type = memref.getElementType();
  }
  llvm::raw_string_ostream(parameter.element) << type;
  return parameter;
}

/// Runs the pipeline, and describes the wrappers that it made.
static FailureOr<std::vector<Signature>>
lower(ModuleOp module, const PipelineOptions &options, Convention convention) {
  llvm::StringMap<SmallVector<bool>> written;
  for (auto function : module.getOps<func::FuncOp>())
    written[function.getName()] =
        llvm::map_to_vector(function.getArguments(), [&](BlockArgument each) {
          return mayWrite(function, each);
        });

  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  buildPoolToLLVMPipeline(manager, options, convention);
  if (failed(manager.run(module)))
    return failure();

  std::vector<Signature> signatures;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    auto checks = function->getAttrOfType<ArrayAttr>(kChecksAttrName);
    if (!checks || !written.contains(function.getName()))
      continue;
    auto type = cast<FunctionType>(
        function->getAttrOfType<TypeAttr>(kSignatureAttrName).getValue());
    Signature &signature = signatures.emplace_back();
    signature.name = function.getName();
    for (auto [argument, isWritten] :
         llvm::zip(type.getInputs(), written[signature.name]))
      signature.arguments.push_back(describe(argument, isWritten));
    for (Type result : type.getResults())
      signature.results.push_back(describe(result, true));
    for (StringRef message : checks.getAsValueRange<StringAttr>())
      signature.checks.push_back(message.str());
  }
  return signatures;
}

static std::unique_ptr<llvm::TargetMachine>
createMachine(const Target &target) {
  llvm::Triple triple(target.triple);
  std::string unused;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, target.cpu, target.features, options,
                                llvm::Reloc::PIC_));
}

llvm::Expected<Program> Program::compile(llvm::MemoryBufferRef source,
                                         const PipelineOptions &options,
                                         Convention convention) {
  llvm::Expected<Target> target =
      Target::get(options.target, options.cpu, options.features);
  if (!target)
    return target.takeError();

  DialectRegistry registry;
  registerPipelineDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  source = skipByteOrderMark(source);
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                           source.getBufferIdentifier()),
      {});
  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  SourceMgrDiagnosticHandler handler(sources, &context, stream);
  auto refuse = [&] {
    return llvm::createStringError(StringRef(diagnostics).rtrim());
  };

  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return refuse();
  FailureOr<std::vector<Signature>> signatures =
      lower(*module, options, convention);
  if (failed(signatures))
    return refuse();

  if (signatures->empty())
    return llvm::createStringError("expected a public function in " +
                                   source.getBufferIdentifier() +
                                   ", found none");

  Program program;
  program.signatures = std::move(*signatures);
  program.context = std::make_unique<llvm::LLVMContext>();
  program.module = translateModuleToLLVMIR(*module, *program.context, "poolir");
  if (!program.module)
    return refuse();
  program.machine = createMachine(*target);
  program.module->setDataLayout(program.machine->createDataLayout());
  optimize(*program.module, *program.machine);
  return program;
}

void Program::emitLLVM(llvm::raw_ostream &stream) const { stream << *module; }

llvm::Expected<SmallString<0>> Program::emitCode(llvm::CodeGenFileType type) {
  SmallString<0> code;
  {
    llvm::raw_svector_ostream stream(code);
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
      return llvm::createStringError(
          "the target cannot emit this kind of file");
    passes.run(*module);
  }
  return code;
}
