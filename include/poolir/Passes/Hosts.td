//===- Hosts.td - From loops to callable code --------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_HOSTS_TD
#define POOLIR_PASSES_HOSTS_TD

include "poolir/Passes/Options.td"

def PoolLegalize : Pass<"pool-legalize", "::mlir::ModuleOp"> {
  let summary = "Leaves a module that the lowerings can take, or says why not";
  let description = [{
    Runs after the import. It inlines StableHLO's composites, rewrites the
    elementwise ops of StableHLO and of the torch dialect as linalg, and names
    each op of an unregistered dialect that is left. It drops private globals
    that nothing uses, and makes torch tensors builtin ones, and signed and
    unsigned integer types signless.
  }];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect"];
}

def PoolOutlineKernels : Pass<"pool-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves each pooling into a kernel, for a host on any LLVM";
  let description = [{
    Each op, with what was fused into it, becomes a function on memrefs in the
    nested module `@pool_kernels`, and a call takes its place. Equal ops share a
    kernel. The rest of the module stays as it is. `pool-compile --kernels`
    compiles the kernels; [hosts.md](hosts.md) has their ABI.
  }];
  let options = [Option<"freestanding", "freestanding", "bool", "false",
                        "Leave, with a remark, the ops that need libm or have a type with a sign">];
  let dependentDialects = ["::mlir::func::FuncDialect"];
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
    runtime, and records the target on the module and its functions. In a C
    wrapper, a failed allocation frees the others and returns -1.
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

#endif // POOLIR_PASSES_HOSTS_TD
