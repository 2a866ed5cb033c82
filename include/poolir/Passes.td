//===- Passes.td - The passes of poolir --------------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_TD
#define POOLIR_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar Pool_TargetOptions = [
  Option<"target", "target", "std::string", [{"host"}],
         "host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, aarch64-sve "
         "or an LLVM triple">,
  Option<"cpu", "cpu", "std::string", "", "An LLVM CPU name, replacing the target's">,
  Option<"features", "features", "std::string", "",
         "LLVM features added to the target's, such as +avx2,-fma">];

defvar Pool_ScheduleOptions = Pool_TargetOptions # [
  Option<"strategy", "strategy", "std::string", [{"auto"}],
         "auto, or one of scalar, window, direct, buffered and scatter to use "
         "wherever it applies">,
  Option<"vectorBits", "vector-bits", "int64_t", "0",
         "The vector size to plan for; 0 is the target's">,
  Option<"taskBytes", "task-bytes", "int64_t", "131072",
         "The least memory traffic that is worth a parallel task">,
  Option<"scratchBytes", "scratch-bytes", "int64_t", "16384",
         "The room for a row buffer in the first cache; 16 times as much in the second">];

defvar Pool_ImportOptions = [
  Option<"remarks", "remarks", "bool", "false",
         "Say why each pooling op that is left alone was not converted">];

def ConvertTosaToPool : Pass<"convert-tosa-to-pool"> {
  let summary = "Converts TOSA's pooling ops";
  let description = [{
    Converts `tosa.max_pool2d` and `tosa.avg_pool2d`, with their zero points and
    NaN modes, as TOSA's specification defines them.
    [integration.md](integration.md#tosa) lists what is left alone.
  }];
  let options = Pool_ImportOptions;
  let dependentDialects = ["::poolir::PoolDialect"];
}

def ConvertLinalgToPool : Pass<"convert-linalg-to-pool"> {
  let summary = "Converts linalg's pooling ops";
  let description = [{
    Converts the `linalg.pooling_*` ops on tensors, with the fill, the pad and
    the division around them, where the values stay the same within V3 and V6.
    [integration.md](integration.md#linalg) has the conditions.
  }];
  let options = Pool_ImportOptions;
  let dependentDialects = [
    "::poolir::PoolDialect", "::mlir::affine::AffineDialect"];
}

def ConvertPoolToLinalg : Pass<"convert-pool-to-linalg"> {
  let summary = "Rewrites every pool op in upstream dialects";
  let description = [{
    Each op, on tensors or memrefs, becomes its run-time checks, as `cf.assert`,
    and one parallel `linalg.generic` whose body computes an element of the
    destination. Unpooling by flat indices is a fill and `scf` loops instead.
    The code is scalar and independent of the target.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect"];
}

def PoolImportNetwork : Pass<"pool-import-network", "::mlir::ModuleOp"> {
  let summary = "Prepares a TOSA or linalg network for the pipeline";
  let description = [{
    Converts the pooling to pool ops, and the rest of TOSA to linalg with
    upstream's passes. It does nothing to a module that has neither dialect.
  }];
  let dependentDialects = [
    "::poolir::PoolDialect", "::mlir::affine::AffineDialect",
    "::mlir::index::IndexDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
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

def PoolOutlineParallel : Pass<"pool-outline-parallel", "::mlir::ModuleOp"> {
  let summary = "Moves each loop over pooling tasks into a function";
  let description = [{
    The new function runs the tasks in [begin, end), and its stack holds their
    scratch space. With `threads`, it is marked so that `--pool-convert-to-llvm`
    calls it through `poolrt_parallel_for`. Other loops are left alone.
  }];
  let options = [Option<"threads", "threads", "bool", "false",
                        "Run the tasks on the runtime's threads">];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def PoolConvertToLLVM : Pass<"pool-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Converts loops on vectors and memrefs to the LLVM dialect";
  let description = [{
    Lowers the upstream dialects that remain, connects outlined tasks to the
    runtime, and records the target on the module and its functions.
  }];
  let options = Pool_TargetOptions;
}

def PoolWrapFunctions : Pass<"pool-wrap-functions", "::mlir::ModuleOp"> {
  let summary = "Gives public functions the C calling convention";
  let description = [{
    Runs on memrefs. Results become caller-owned destinations, dynamic sizes
    become arguments, and run-time checks move to the front and return a status.
  }];
  let options = [Option<"packed", "packed", "bool", "false",
                        "Add entry points that take an array of arguments">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"];
}

#endif // POOLIR_PASSES_TD
