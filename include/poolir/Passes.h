//===- Passes.h - The passes of poolir --------------------------*- C++ -*-===//
//
// docs/passes.md describes each. The patterns behind the conversions are here
// too, for hosts that drive their own rewrites.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PASSES_H
#define POOLIR_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace poolir {

#define GEN_PASS_DECL
#include "poolir/Passes.h.inc"

/// Marks an `affine.parallel` over pooling tasks, and then the function that it
/// is outlined into for the runtime's threads.
constexpr llvm::StringLiteral kTasksAttrName = "pool.tasks";

/// Convert other dialects' pooling. A match failure says why an op is left.
void populateTosaToPoolPatterns(mlir::RewritePatternSet &patterns);
void populateLinalgToPoolPatterns(mlir::RewritePatternSet &patterns);
void populateStablehloToPoolPatterns(mlir::RewritePatternSet &patterns);
void populateTorchToPoolPatterns(mlir::RewritePatternSet &patterns);

/// Rewrites every op, on tensors or memrefs, in upstream dialects.
void populatePoolToLinalgPatterns(mlir::RewritePatternSet &patterns);

/// Lowers pool.output_size, and ops on memrefs that have a plan.
void populatePoolToAffinePatterns(mlir::RewritePatternSet &patterns);
/// Lowers the gradient ops that libpoolrt has a helper for.
void populatePoolToRuntimePatterns(mlir::RewritePatternSet &patterns);

} // namespace poolir

#endif // POOLIR_PASSES_H
