//===- Pipelines.h - Registration and the whole pipeline --------*- C++ -*-===//

#ifndef POOLIR_PIPELINES_H
#define POOLIR_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"
#include "poolir/Passes.h"

namespace poolir {

enum class Switch : uint8_t { Off, On };

/// The options of `--pool-to-llvm-pipeline`; docs/compile.md describes them.
/// Those of `--pool-schedule` have the same defaults as there.
struct PipelineOptions : mlir::PassPipelineOptions<PipelineOptions> {
  Option<std::string> target{*this, "target",
                             llvm::cl::init(PoolScheduleOptions().target),
                             llvm::cl::desc("A target name or an LLVM triple")};
  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("An LLVM CPU name")};
  Option<std::string> features{*this, "features",
                               llvm::cl::desc("Further LLVM features")};
  Option<Switch> threads{
      *this, "threads", llvm::cl::init(Switch::Off),
      llvm::cl::desc("Whether to use the threads of libpoolrt"),
      llvm::cl::values(clEnumValN(Switch::On, "on", "Use them"),
                       clEnumValN(Switch::Off, "off", "Stay on the caller's"))};
  Option<Switch> runtimeGradients{
      *this, "runtime-gradients", llvm::cl::init(Switch::Off),
      llvm::cl::desc("Whether gradients call the helpers of libpoolrt"),
      llvm::cl::values(
          clEnumValN(Switch::On, "on", "Call them"),
          clEnumValN(Switch::Off, "off", "Compile all gradients"))};
  Option<std::string> strategy{*this, "strategy",
                               llvm::cl::init(PoolScheduleOptions().strategy),
                               llvm::cl::desc("A strategy to force")};
  Option<int64_t> vectorBits{*this, "vector-bits",
                             llvm::cl::init(PoolScheduleOptions().vectorBits),
                             llvm::cl::desc("The vector size to plan for")};
  Option<int64_t> taskBytes{*this, "task-bytes",
                            llvm::cl::init(PoolScheduleOptions().taskBytes),
                            llvm::cl::desc("The least traffic of a task")};
  Option<int64_t> scratchBytes{
      *this, "scratch-bytes",
      llvm::cl::init(PoolScheduleOptions().scratchBytes),
      llvm::cl::desc("The size of the row buffer")};
  Option<bool> checkBounds{
      *this, "check-bounds", llvm::cl::init(false),
      llvm::cl::desc("Assert the bounds that the lowering assumes, for tests")};
  Option<Switch> fuse{
      *this, "fuse", llvm::cl::init(Switch::On),
      llvm::cl::desc("Whether elementwise ops move into their pooling"),
      llvm::cl::values(clEnumValN(Switch::On, "on", "Fuse them"),
                       clEnumValN(Switch::Off, "off", "Leave them apart"))};
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The system of a named target, as an LLVM triple")};

  /// What the passes and `Target::get` take for the target `name` on the system
  /// of `triple`.
  std::string onSystem(llvm::StringRef name) const {
    return triple.empty() ? name.str() : name.str() + "@" + triple.getValue();
  }
};

/// How the public functions of the result are called.
enum class Convention : uint8_t {
  /// MLIR's own, with memref descriptors.
  Mlir,
  /// The C wrapper of docs/compile.md.
  C,
  /// The C wrapper, and entry points for callers that know no C signature.
  Packed
};

/// Adds the passes that take tensors or memrefs to the LLVM dialect.
void buildPoolToLLVMPipeline(mlir::OpPassManager &manager,
                             const PipelineOptions &options,
                             Convention convention = Convention::Mlir);

/// Registers the pool dialect and its external models.
void registerPoolDialect(mlir::DialectRegistry &registry);
/// Also registers the upstream dialects and models that the pipeline uses.
void registerPipelineDialects(mlir::DialectRegistry &registry);
/// Makes the passes and the pipeline known by name.
void registerPasses();

} // namespace poolir

#endif // POOLIR_PIPELINES_H
