//===- Hosts.td - From loops to callable code --------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_HOSTS_TD
#define POOLIR_PASSES_HOSTS_TD

include "poolir/Passes/Options.td"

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

#endif // POOLIR_PASSES_HOSTS_TD
