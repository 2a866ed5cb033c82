//===- Kernels.cpp - Compiling only the poolings of a module --------------===//

#include "Compiler/Kernels.h"
#include "ABI/Kernels.h"
#include "Compiler/Source.h"
#include "Pipelines/Halves.h"
#include "Pipelines/Stages.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace poolir;

/// On a kernel's declaration: the number of tasks of each phase.
constexpr llvm::StringLiteral kPhasesAttrName = "pool.phases";
/// There too: the bytes of shared and of local scratch, or -1 where they depend
/// on dynamic sizes.
constexpr llvm::StringLiteral kScratchAttrName = "pool.scratch_bytes";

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
static LogicalResult lowerKernels(ModuleOp module, size_t count,
                                  const PipelineOptions &options,
                                  std::vector<KernelNeeds> &needs) {
  if (failed(runPasses(module, [&](OpPassManager &manager) {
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
  return runPasses(module, [&](OpPassManager &manager) {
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

/// Unlike the pipeline's import, this leaves the other ops as they are.
static LogicalResult outlineKernels(ModuleOp host,
                                    const PipelineOptions &options,
                                    bool isFreestanding) {
  {
    // A fused op that cannot be a kernel gets a second try, without its fusion.
    ScopedDiagnosticHandler dropRemarks(
        host.getContext(), [](Diagnostic &each) {
          return success(each.getSeverity() == DiagnosticSeverity::Remark);
        });
    if (failed(runPasses(host, [&](OpPassManager &manager) {
          manager.addPass(createConvertStablehloToPool());
          manager.addPass(createConvertLinalgToPool());
          manager.addPass(createConvertTosaToPool());
          addFusionStage(manager, options);
          manager.addPass(createPoolOutlineKernels({isFreestanding}));
        })))
      return failure();
  }
  // The kernels so far keep their fusion.
  OwningOpRef<ModuleOp> kernels = takeKernels(host);
  if (failed(runPasses(host, [](OpPassManager &manager) {
        manager.addPass(createPoolUnfuse());
      })))
    return failure();
  host.push_back(kernels.release());
  return runPasses(host, [&](OpPassManager &manager) {
    manager.addPass(createPoolOutlineKernels({isFreestanding}));
  });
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
  Session session;
  OwningOpRef<ModuleOp> host;
  if (llvm::Error error = session.parse(source).moveInto(host))
    return error;
  if (failed(outlineKernels(*host, options, kernelOptions.isFreestanding)))
    return session.refuse();
  OwningOpRef<ModuleOp> kernels = takeKernels(*host);
  // The host knows no pool ops.
  if (failed(runPasses(*host, [](OpPassManager &manager) {
        manager.addPass(createConvertPoolToLinalg());
      })))
    return session.refuse();

  auto declarations = llvm::map_to_vector(
      kernels->getOps<func::FuncOp>(), [&](func::FuncOp kernel) {
        return host->lookupSymbol<func::FuncOp>(kernel.getName());
      });
  std::vector<KernelNeeds> needs;
  llvm::Expected<Program> program = Program::build(
      session, *kernels, describeKernels(*kernels), options,
      [&](ModuleOp copy, const PipelineOptions &one) {
        return lowerKernels(copy, declarations.size(), one, needs);
      });
  if (!program)
    return program;
  if (llvm::Error error = program->exportFunctions(kernelOptions.prefix))
    return error;
  llvm::errs() << session.messages();
  if (!kernelOptions.host)
    return program;

  for (auto [kernel, declaration] : llvm::enumerate(declarations))
    if (declaration)
      annotate(declaration, program->signatures[kernel].name,
               std::move(needs[kernel]));
  // A prefix may have led to a name that the host already uses.
  if (failed(mlir::detail::verifySymbolTable(*host)))
    return session.refuse();
  // Custom syntax changes between versions of MLIR more than this does.
  host->print(*kernelOptions.host, OpPrintingFlags().printGenericOpForm());
  return program;
}
