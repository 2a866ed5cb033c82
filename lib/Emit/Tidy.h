//===- Tidy.h - Cleaning up after an emitter --------------------*- C++ -*-===//

#ifndef POOLIR_EMIT_TIDY_H
#define POOLIR_EMIT_TIDY_H

#include "mlir/IR/PatternMatch.h"

namespace poolir {

/// Merges duplicates and drops dead values in the ops after
/// `before` (null for the block's start) and ahead of `end`. Others are left
/// alone.
void tidyEmitted(mlir::RewriterBase &rewriter, mlir::Operation *before,
                 mlir::Operation *end);

} // namespace poolir

#endif // POOLIR_EMIT_TIDY_H
