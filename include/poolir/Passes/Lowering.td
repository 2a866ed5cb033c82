//===- Lowering.td - From pool ops to loops ----------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_LOWERING_TD
#define POOLIR_PASSES_LOWERING_TD

include "poolir/Passes/Options.td"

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
    Attaches a `#pool.plan` to each op that has none. The plan holds all that
    the lowering needs to know about the target.
  }];
  let options = Pool_ScheduleOptions;
}

def ConvertPoolToAffine : Pass<"convert-pool-to-affine"> {
  let summary = "Lowers pooling on memrefs to affine loops on vectors";
  let description = [{
    Follows each op's plan, and plans those that have none with its own options.
    Each op becomes its run-time checks, as `cf.assert`, and an
    `affine.parallel` over independent tasks. `strategy=scalar` gives a plain
    loop nest instead, for reading and debugging.
  }];
  let options = Pool_ScheduleOptions;
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ConvertPoolToRuntime : Pass<"convert-pool-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Lowers gradient ops to calls of libpoolrt";
  let description = [{
    Converts the gradients on f32 memrefs with the identity layout, which makes
    for small code. Other ops stay, for `--convert-pool-to-affine`.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"];
}

#endif // POOLIR_PASSES_LOWERING_TD
