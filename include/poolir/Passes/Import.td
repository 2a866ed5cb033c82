//===- Import.td - From other dialects to pool ops ---------*- tablegen -*-===//

#ifndef POOLIR_PASSES_IMPORT_TD
#define POOLIR_PASSES_IMPORT_TD

include "mlir/Pass/PassBase.td"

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

#endif // POOLIR_PASSES_IMPORT_TD
