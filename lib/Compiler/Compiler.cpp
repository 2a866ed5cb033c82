//===- Compiler.cpp - From text to machine code ---------------------------===//

#include "Compiler/Compiler.h"
#include "ABI/Wrapper.h"
#include "Compiler/Dispatch.h"
#include "Compiler/Globals.h"
#include "Compiler/Machine.h"
#include "Compiler/Names.h"
#include "Compiler/Source.h"
#include "Import/Absorb/Torch.h"
#include "Pipelines/Halves.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace poolir;

llvm::Error poolir::parseOptions(StringRef text, PipelineOptions &options) {
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (succeeded(options.parseFromString(text, stream)))
    return llvm::Error::success();
  return llvm::createStringError(
      "expected pipeline options among target, triple, cpu, features, threads, "
      "runtime-gradients, fuse, strategy, vector-bits, task-bytes, "
      "scratch-bytes and check-bounds, found '" +
      text + "' " + StringRef(problem).trim());
}

std::string Program::symbolOf(size_t number) {
  return "pool.public." + std::to_string(number);
}

/// Renames the functions of `signatures` by `symbolOf`, and the other functions
/// and private globals so that none has the name of a C routine.
static void hideNames(ModuleOp module, ArrayRef<Signature> signatures) {
  llvm::StringMap<std::string> names;
  for (auto [number, signature] : llvm::enumerate(signatures))
    names[signature.name] = Program::symbolOf(number);
  for (SymbolOpInterface symbol : module.getOps<SymbolOpInterface>()) {
    if (!symbol.isPublic() && !symbol.isDeclaration())
      names[symbol.getName()] = "pool.private." + symbol.getName().str();
    if (auto found = names.find(symbol.getName()); found != names.end())
      symbol.setName(StringAttr::get(module.getContext(), found->second));
  }
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr use) {
    auto found = names.find(use.getValue());
    if (found != names.end())
      use = FlatSymbolRefAttr::get(module.getContext(), found->second);
    return std::pair(Attribute(use), WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(module);
}

static void readChecks(ModuleOp lowered,
                       MutableArrayRef<Signature> signatures) {
  SymbolTable symbols(lowered);
  for (auto [number, signature] : llvm::enumerate(signatures)) {
    signature.checks.clear();
    Operation *function = symbols.lookup(Program::symbolOf(number));
    if (auto checks = function->getAttrOfType<ArrayAttr>(kChecksAttrName))
      for (StringRef message : checks.getAsValueRange<StringAttr>())
        signature.checks.push_back(message.str());
  }
}

llvm::Expected<Program> Program::build(Session &session, ModuleOp module,
                                       std::vector<Signature> signatures,
                                       const PipelineOptions &options,
                                       Lowering lower) {
  llvm::Expected<SmallVector<StringRef>> names =
      splitTargets(options.target,
                   llvm::Triple(options.triple.empty()
                                    ? "aarch64-unknown-linux"
                                    : llvm::Triple::normalize(options.triple)));
  if (!names)
    return names.takeError();
  bool dispatches = names->size() > 1;
  if (dispatches && !(options.cpu.empty() && options.features.empty()))
    return llvm::createStringError(
        "expected one target with a CPU or features, found '" + options.target +
        "'");
  Program program;
  if (llvm::Error error =
          Target::get(options.onSystem(dispatches ? baselineOf(names->front())
                                                  : names->front()),
                      options.cpu, options.features)
              .moveInto(program.target))
    return error;
  program.context = std::make_unique<llvm::LLVMContext>();
  hideNames(module, signatures);

  SmallVector<Variant> variants;
  for (StringRef name : *names) {
    PipelineOptions one;
    one.copyOptionValuesFrom(options);
    one.target = name.str();
    OwningOpRef<ModuleOp> copy = module.clone();
    // Upstream's conversions turn some valid ops into invalid ones.
    if (failed(lower(*copy, one)) || failed(verify(*copy)))
      return session.refuse();
    readChecks(*copy, signatures);
    flattenGlobals(*copy);
    variants.push_back(
        {name, translateModuleToLLVMIR(*copy, *program.context, "poolir",
                                       /*disableVerification=*/true)});
    if (!variants.back().module)
      return session.refuse();
    if (llvm::Error error = checkModule(*variants.back().module))
      return error;
    optimize(*variants.back().module,
             dispatches ? cantFail(Target::get(options.onSystem(name)))
                        : program.target);
  }
  program.module =
      dispatches ? combineVariants(variants,
                                   llvm::map_to_vector(
                                       llvm::seq(signatures.size()), symbolOf))
                 : std::move(variants.front().module);
  addHalfHelpers(*program.module, program.target);
  followSystem(*program.module, program.target);
  program.signatures = std::move(signatures);
  return program;
}

/// Reads `source` into `module`, imports it, and describes its public
/// functions.
static llvm::Expected<std::vector<Signature>>
importSource(Session &session, llvm::MemoryBufferRef source,
             Convention convention, OwningOpRef<ModuleOp> &module) {
  if (llvm::Error error = session.parse(source).moveInto(module))
    return error;
  llvm::StringMap<FunctionType> declared;
  AttrTypeReplacer toBuiltin;
  toBuiltin.addReplacement([](Type type) -> Type {
    Type tensor = import::asTensorType(type);
    return tensor ? tensor : type;
  });
  for (auto function : module->getOps<func::FuncOp>())
    declared[function.getName()] =
        cast<FunctionType>(toBuiltin.replace(function.getFunctionType()));
  if (failed(session.runPasses(*module, [&](OpPassManager &manager) {
        addFrontHalf(manager, convention);
      })))
    return session.refuse();

  std::vector<Signature> signatures;
  for (auto function : module->getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      signatures.push_back(describe(function, declared[function.getName()]));
  if (signatures.empty())
    return llvm::createStringError("expected a public function in " +
                                   source.getBufferIdentifier() +
                                   ", found none");
  return signatures;
}

llvm::Expected<Program> Program::compile(llvm::MemoryBufferRef source,
                                         const PipelineOptions &options,
                                         Convention convention,
                                         StringRef prefix,
                                         const Observer &observer) {
  assert(convention != Convention::Mlir && "a program consists of wrappers");
  Session session(observer);
  OwningOpRef<ModuleOp> module;
  std::vector<Signature> signatures;
  if (llvm::Error error = importSource(session, source, convention, module)
                              .moveInto(signatures))
    return error;
  llvm::Expected<Program> program =
      build(session, *module, std::move(signatures), options,
            [&](ModuleOp copy, const PipelineOptions &one) {
              return session.runPasses(copy, [&](OpPassManager &manager) {
                addBackHalf(manager, one, convention);
              });
            });
  if (program && convention == Convention::C)
    if (llvm::Error error = program->exportFunctions(prefix))
      return error;
  return program;
}

static std::string exportedName(StringRef prefix, const Signature &signature) {
  std::string name = prefix.str() + signature.name;
  return name == "main" ? "poolir_main" : name;
}

/// Refuses a name that cannot be exported, or that is among those `taken`.
static llvm::Error checkExports(ArrayRef<Signature> signatures,
                                StringRef prefix, llvm::StringSet<> taken) {
  if (!prefix.empty() && !isIdentifier(prefix))
    return llvm::createStringError(
        "expected a prefix that starts a C identifier, found '" + prefix + "'");
  for (const Signature &signature : signatures)
    if (std::string name = exportedName(prefix, signature);
        isVitalRoutine(name) || name.empty() || name.find('\0') != name.npos ||
        StringRef(name).starts_with("llvm.") || !taken.insert(name).second)
      return llvm::createStringError(
          "expected a function name that nothing else in the object or its "
          "libraries has, found '" +
          name + "': rename it, or give --prefix");
  return llvm::Error::success();
}

llvm::Expected<std::vector<Signature>>
Program::declare(llvm::MemoryBufferRef source, StringRef prefix) {
  Session session;
  OwningOpRef<ModuleOp> module;
  llvm::Expected<std::vector<Signature>> signatures =
      importSource(session, source, Convention::C, module);
  if (!signatures)
    return signatures;
  AttrTypeReplacer toBuffers;
  toBuffers.addReplacement([](RankedTensorType type) -> Type {
    if (!MemRefType::isValidElementType(type.getElementType()))
      return type;
    return MemRefType::get(type.getShape(), type.getElementType());
  });
  for (auto function : module->getOps<func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal())
      continue;
    function.setType(toBuffers.replace(function.getFunctionType()));
    if (failed(verifySignature(function)))
      return session.refuse();
  }
  if (llvm::Error error = checkExports(*signatures, prefix, {}))
    return error;
  for (Signature &signature : *signatures)
    signature.name = exportedName(prefix, signature);
  return signatures;
}

llvm::Error Program::exportFunctions(StringRef prefix) {
  auto names = llvm::map_to_vector(signatures, [&](const Signature &each) {
    return exportedName(prefix, each);
  });
  llvm::Expected<llvm::StringSet<>> taken =
      findCalledRoutines(*module, target, names);
  if (!taken)
    return taken.takeError();
  if (llvm::Error error = checkExports(signatures, prefix, std::move(*taken)))
    return error;
  for (auto [number, name] : llvm::enumerate(names)) {
    module->getFunction(symbolOf(number))->setName(name);
    signatures[number].name = name;
  }
  return llvm::Error::success();
}

void Program::emitLLVM(llvm::raw_ostream &stream) const { stream << *module; }

llvm::Error Program::emitCode(llvm::CodeGenFileType type,
                              llvm::raw_pwrite_stream &stream) {
  return generateCode(*module, target, type, stream);
}
