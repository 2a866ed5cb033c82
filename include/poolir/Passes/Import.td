//===- Import.td - From other dialects to pool ops ---------*- tablegen -*-===//

#ifndef POOLIR_PASSES_IMPORT_TD
#define POOLIR_PASSES_IMPORT_TD

include "mlir/Pass/PassBase.td"

defvar Pool_ImportOptions = [
  Option<"remarks", "remarks", "bool", "false",
         "Say why each pooling, and each pad, transposition or divisor beside "
         "a converted one, stays">];

class Pool_ImportPass<string flag> : Pass<flag> {
  let options = Pool_ImportOptions;
  let dependentDialects = [
    "::poolir::PoolDialect", "::mlir::affine::AffineDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect"];
}

def ConvertTosaToPool : Pool_ImportPass<"convert-tosa-to-pool"> {
  let summary = "Converts TOSA's pooling";
  let description = [{
    Converts `tosa.max_pool2d` and `tosa.avg_pool2d`, and chains of reductions
    over an image's spatial axes, as TOSA's specification defines them.
    [integration.md](integration.md#tosa) lists what is left alone.
  }];
}

def ConvertLinalgToPool : Pool_ImportPass<"convert-linalg-to-pool"> {
  let summary = "Converts the linalg ops that are poolings";
  let description = [{
    Converts each op on tensors, named or generic, whose maps and body make it
    a pooling, where the values stay the same within V3 and V6.
    [integration.md](integration.md#linalg) has the conditions.
  }];
}

def ConvertStablehloToPool : Pool_ImportPass<"convert-stablehlo-to-pool"> {
  let summary = "Converts StableHLO's pooling and its gradients";
  let description = [{
    Converts `reduce_window`, `reduce` over an image's spatial axes, and
    `select_and_scatter`, whether or not the dialect is registered.
    [integration.md](integration.md#stablehlo) has the conditions.
  }];
}

def ConvertTorchToPool : Pool_ImportPass<"convert-torch-to-pool"> {
  let summary = "Converts the pooling of torch-mlir's torch dialect";
  let description = [{
    Converts PyTorch's poolings, their gradients, unpooling and the reductions
    over an image, whether or not the dialect is registered. Casts of `torch_c`
    join the pool ops to the rest. [integration.md](integration.md#the-torch-dialect)
    has the conditions.
  }];
  let dependentDialects = [
    "::poolir::PoolDialect", "::mlir::affine::AffineDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect"];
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
  let summary = "Prepares a torch, StableHLO, TOSA or linalg network for the pipeline";
  let description = [{
    Converts the pooling to pool ops, and the rest of TOSA to linalg with
    upstream's passes. In StableHLO, it first inlines private functions and
    erases unused ops. Then it moves linalg's transpositions through
    elementwise ops, slices, concatenations and pool ops, to where they cancel.
    It does nothing to a module with none of these dialects.
  }];
  let options = Pool_ImportOptions;
  let dependentDialects = [
    "::poolir::PoolDialect", "::mlir::affine::AffineDialect",
    "::mlir::index::IndexDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
}

#endif // POOLIR_PASSES_IMPORT_TD
