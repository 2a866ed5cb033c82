//===- Kernels.cpp - Compiling only the poolings of a module --------------===//

#include "Compiler/Kernels.h"
#include "ABI/Kernels.h"
#include "Compiler/Machine.h"
#include "Compiler/Manifest.h"
#include "Compiler/Source.h"
#include "Pipelines/Halves.h"
#include "Pipelines/Stages.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace poolir;

/// The largest stack frame in a freestanding object. A kernel has two at a
/// time, its own and that of a loop over tasks. Of a stack of 32 KB, that
/// leaves a quarter to the host at worst.
constexpr int kMaxFrameBytes = 12 * 1024;

static Parameter number(std::string name) {
  Parameter parameter;
  parameter.element = parameter.type = "index";
  parameter.name = std::move(name);
  return parameter;
}

static Parameter output(std::string name, StringRef element, StringRef what) {
  Parameter parameter = number(std::move(name));
  parameter.element = element;
  parameter.type = what;
  parameter.isArray = parameter.isWritten = true;
  return parameter;
}

/// Describes each kernel, and after them all, each kernel's query.
static std::vector<Signature> describeKernels(ModuleOp kernels) {
  std::vector<Signature> signatures, queries;
  for (auto function : kernels.getOps<func::FuncOp>()) {
    Signature &kernel =
        signatures.emplace_back(describe(function, function.getFunctionType()));
    Signature &query = queries.emplace_back();
    query.name = kernel.name + "_needs";
    query.arguments = {number("phase"),
                       output("needs", "index",
                              "its tasks, and the bytes of shared and local")};
    for (auto [place, operand] : llvm::enumerate(kernel.arguments))
      for (auto [dim, size] : llvm::enumerate(operand.fields))
        if (ShapedType::isDynamic(size))
          query.arguments.push_back(number("arg" + std::to_string(place) +
                                           "_size" + std::to_string(dim)));
    llvm::append_values(kernel.arguments,
                        output("shared", "i8", "scratch of the whole run"),
                        output("local", "i8", "scratch of this call"),
                        number("phase"), number("begin"), number("end"));
  }
  llvm::append_range(signatures, queries);
  return signatures;
}

/// Takes `count` kernels to the LLVM dialect, with their queries.
static LogicalResult lowerKernels(const Session &session, ModuleOp module,
                                  size_t count, const PipelineOptions &options,
                                  std::vector<KernelNeeds> &needs) {
  if (failed(session.runPasses(module, [&](OpPassManager &manager) {
        addLoweringStage(manager, options);
      })))
    return failure();
  SymbolTable symbols(module);
  for (size_t kernel = 0; kernel < count; ++kernel) {
    FailureOr<KernelNeeds> found =
        makeKernel(symbols.lookup<func::FuncOp>(Program::symbolOf(kernel)));
    if (failed(found))
      return failure();
    symbols.insert(createQuery(*found, Program::symbolOf(count + kernel)));
    needs.push_back(std::move(*found));
  }
  return session.runPasses(module, [&](OpPassManager &manager) {
    addCallableStage(manager, options, Convention::C);
  });
}

/// Gives the declaration of a kernel its exported name and its needs.
static void annotate(func::FuncOp declaration, StringRef name,
                     KernelNeeds needs) {
  auto host = declaration->getParentOfType<ModuleOp>();
  host.walk([&](func::CallOp call) {
    if (call.getCallee() == declaration.getName())
      call.setCallee(name);
  });
  OpBuilder b(declaration);
  declaration.setName(name);
  declaration->setAttr(kPhasesAttrName, b.getDenseI64ArrayAttr(needs.tasks));
  auto bytes = llvm::map_to_vector(
      needs.scratch->front().getTerminator()->getOperands(),
      [](Value size) { return getConstantIntValue(size).value_or(-1); });
  declaration->setAttr(kScratchAttrName, b.getDenseI64ArrayAttr(bytes));
  // A host may have to inline the function into a branch or a loop, and MLIR's
  // inliner moves no affine op there.
  RewritePatternSet patterns(b.getContext());
  populateAffineToStdConversionPatterns(patterns);
  walkAndApplyPatterns(*needs.scratch, std::move(patterns));
  needs.scratch->setName((name + "_scratch").str());
  needs.scratch->setPrivate();
  b.insert(needs.scratch.release());
}

/// Takes the module of kernels out of `host`. If there is none, it is empty.
static OwningOpRef<ModuleOp> takeKernels(ModuleOp host) {
  auto kernels = host.lookupSymbol<ModuleOp>(kKernelsModuleName);
  if (!kernels)
    return ModuleOp::create(host.getLoc(), kKernelsModuleName);
  kernels->remove();
  return kernels;
}

/// Leaves `host` with calls in place of its poolings, and gives their kernels.
/// Unlike the pipeline's import, this leaves the other ops as they are.
static FailureOr<OwningOpRef<ModuleOp>>
extractKernels(const Session &session, ModuleOp host,
               const PipelineOptions &options, const HostLimits &limits,
               std::vector<LeftPooling> &left) {
  host.getContext()->loadDialect<func::FuncDialect>();
  if (failed(importForHost(session, host, limits, left)) ||
      (options.fuse == Switch::On &&
       failed(fuseForHost(session, host, limits))) ||
      failed(outlineKernels(host, limits)))
    return failure();

  // An op that was written as a fused one, and cannot be a kernel, gets a
  // second try without its fusion. The kernels so far keep theirs.
  OwningOpRef<ModuleOp> kernels = takeKernels(host);
  if (failed(session.runPasses(host, [](OpPassManager &manager) {
        manager.addPass(createPoolUnfuse());
      })))
    return failure();
  host.push_back(kernels.release());
  if (failed(outlineKernels(host, limits)))
    return failure();
  kernels = takeKernels(host);

  // The host knows no pool ops.
  host.walk(
      [&](PoolingOp op) { leave(op, whyNoKernel(op, host, limits), left); });
  if (failed(session.runPasses(host, [](OpPassManager &manager) {
        manager.addPass(createConvertPoolToLinalg());
      })))
    return failure();
  return kernels;
}

/// A prefix may lead to a name that the host already uses.
static llvm::Error checkNamesDiffer(ModuleOp host) {
  DenseSet<StringAttr> names;
  for (Operation &op : host.getOps())
    if (auto name =
            op.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
        name && !names.insert(name).second)
      return llvm::createStringError(
          "expected kernel names that the module does not use, found '" +
          name.getValue() + "' twice: give another --prefix");
  return llvm::Error::success();
}

/// It is false for several targets, and for one that is reported later.
static bool hasFma(const PipelineOptions &options) {
  std::optional<Target> target = llvm::expectedToOptional(Target::get(
      options.onSystem(options.target), options.cpu, options.features));
  return target && target->hasFma && !StringRef(options.target).contains(',');
}

llvm::Expected<Program>
poolir::compileKernels(llvm::MemoryBufferRef source,
                       const PipelineOptions &options,
                       const KernelOptions &kernelOptions) {
  if (options.threads == Switch::On || options.runtimeGradients == Switch::On)
    return llvm::createStringError(
        "expected kernels without libpoolrt, found threads or "
        "runtime-gradients on");
  if (kernelOptions.host && StringRef(options.target).contains(','))
    return llvm::createStringError(
        "expected one target for a host module, which holds its task counts, "
        "found '" +
        options.target + "'");
  Session session(kernelOptions.observer);
  OwningOpRef<ModuleOp> host;
  if (llvm::Error error = session.parse(source).moveInto(host))
    return error;
  HostLimits limits = kernelOptions.limits;
  limits.hasFma = hasFma(options);
  std::vector<LeftPooling> left;
  FailureOr<OwningOpRef<ModuleOp>> extracted =
      extractKernels(session, *host, options, limits, left);
  if (failed(extracted))
    return session.refuse();
  OwningOpRef<ModuleOp> kernels = std::move(*extracted);

  auto declarations = llvm::map_to_vector(
      kernels->getOps<func::FuncOp>(), [&](func::FuncOp kernel) {
        return host->lookupSymbol<func::FuncOp>(kernel.getName());
      });
  std::vector<KernelNeeds> needs;
  llvm::Expected<Program> program = Program::build(
      session, *kernels, describeKernels(*kernels), options,
      [&](ModuleOp copy, const PipelineOptions &one) {
        return lowerKernels(session, copy, declarations.size(), one, needs);
      });
  if (!program)
    return program;
  if (llvm::Error error = program->exportFunctions(kernelOptions.prefix))
    return error;
  llvm::errs() << session.messages();
  if (limits.isFreestanding)
    limitFrames(program->getModule(), kMaxFrameBytes);
  if (!kernelOptions.host)
    return program;

  for (auto [kernel, declaration] : llvm::enumerate(declarations))
    if (declaration)
      annotate(declaration, program->signatures[kernel].name,
               std::move(needs[kernel]));
  if (llvm::Error error = checkNamesDiffer(*host))
    return error;
  llvm::erase(declarations, func::FuncOp());
  embedManifest(program->getModule(), *host, declarations, left,
                limits.isFreestanding);
  // Custom syntax changes between versions of MLIR more than this does.
  host->print(*kernelOptions.host, OpPrintingFlags().printGenericOpForm());
  return program;
}
