//===- Twins.h - A host's ops as linalg, for a while ------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ELEMENTWISE_TWINS_H
#define POOLIR_IMPORT_ELEMENTWISE_TWINS_H

#include "mlir/IR/OwningOpRef.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir::import {

/// While this exists, each elementwise op and splat of StableHLO and of the
/// torch dialect is replaced by an upstream op, its twin. At the end, the twins
/// that are still there become the original ops again.
class Twins {
public:
  explicit Twins(mlir::Operation *scope);
  ~Twins();

private:
  struct Original {
    mlir::OwningOpRef<mlir::Operation *> op;
    /// The operands that the twin reads in its place, with their types.
    llvm::SmallVector<std::pair<mlir::OpOperand *, mlir::Type>> operands;
  };

  void lift(mlir::Operation *op);
  void restore(mlir::Operation *twin, Original &original);

  mlir::Operation *scope;
  mlir::IRRewriter rewriter;
  std::vector<Original> originals;
};

} // namespace poolir::import

#endif // POOLIR_IMPORT_ELEMENTWISE_TWINS_H
