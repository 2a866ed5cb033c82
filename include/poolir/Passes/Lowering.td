//===- Lowering.td - From pool ops to loops ----------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_LOWERING_TD
#define POOLIR_PASSES_LOWERING_TD

include "poolir/Passes/Options.td"

// Scheduling emits each candidate, so it needs all that the lowering does.
defvar Pool_KernelDialects = [
  "::mlir::affine::AffineDialect", "::mlir::cf::ControlFlowDialect",
  "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
  "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
  "::mlir::vector::VectorDialect"];

def PoolFuse : Pass<"pool-fuse"> {
  let summary = "Moves the elementwise ops around a pooling into it";
  let description = [{
    On tensors, the elementwise ops that feed a forward or gradient op become
    the prologue of a `pool.fused`, and those that it feeds its epilogue. A
    result that is inserted into a larger tensor is computed in place.
    [fusion.md](fusion.md) says what fuses.
  }];
  let options = [Option<"remarks", "remarks", "bool", "false",
                        "Say why an elementwise neighbour was not fused">];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect"];
}

def PoolUnfuse : Pass<"pool-unfuse"> {
  let summary = "Takes each pool.fused apart";
  let description = [{
    Leaves the plain op, with a `linalg.generic` for each of its bodies.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def PoolBufferize : Pass<"pool-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turns tensors into memrefs";
  let description = [{
    Runs one-shot bufferization across function boundaries, with identity
    layouts, and frees the temporaries. A tensor argument is never written to.
  }];
}

def PoolSchedule : Pass<"pool-schedule"> {
  let summary = "Chooses a plan for each pooling op";
  let description = [{
    First rewrites each op that takes several kernels into one op for each, as
    [architecture.md](architecture.md#decomposing) lists. Then attaches a
    `#pool.plan` to each op that has none, or one of another version:
    the candidate that costs least by
    [the cost model](planner.md). The plan holds all that the lowering
    needs to know about the target.
  }];
  let options = Pool_ScheduleOptions # [
    Option<"remarks", "remarks", "bool", "false",
           "Print each candidate plan with its cost">];
  let dependentDialects = Pool_KernelDialects;
}

def ConvertPoolToAffine : Pass<"convert-pool-to-affine"> {
  let summary = "Lowers pooling on memrefs to affine loops on vectors";
  let description = [{
    Follows each op's plan, after it has run `--pool-schedule` with its own options.
    Each op becomes its run-time checks, as `cf.assert`, and an
    `affine.parallel` over independent tasks. `strategy=scalar` gives a purely affine
    loop nest instead, for reading and debugging.
  }];
  let options = Pool_ScheduleOptions # [
    Option<"checkBounds", "check-bounds", "bool", "false",
           "Assert at run time each bound on an index that the lowering assumes">];
  let dependentDialects = Pool_KernelDialects;
}

def ConvertPoolToRuntime : Pass<"convert-pool-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Lowers gradient ops to calls of libpoolrt";
  let description = [{
    Converts the gradients on f32 memrefs with the identity layout, which makes
    for small code. Other ops stay for `--convert-pool-to-affine`, as do
    those with a `pad_mode`, and averages and norms that skip NaN.
  }];
  let options = [Option<"taskBytes", "task-bytes", "int64_t", "-1",
                        "As for --pool-schedule, where an op has no plan; "
                        "-1 leaves it to the runtime">];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect"];
}

#endif // POOLIR_PASSES_LOWERING_TD
