//===- Import.h - What conversions into the dialect share -------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_IMPORT_H
#define POOLIR_DIALECT_POOL_IR_IMPORT_H

#include "mlir/IR/PatternMatch.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Whether the verifier accepts sliding windows over `input`. If not, `source`
/// is reported as a match failure.
llvm::LogicalResult checkImportable(mlir::RewriterBase &rewriter,
                                    mlir::Operation *source,
                                    const PoolSpec &spec,
                                    mlir::RankedTensorType input);

/// Replaces `source` by `value`, through a cast if their types differ.
void replaceWithCast(mlir::RewriterBase &rewriter, mlir::Operation *source,
                     mlir::Value value);

/// Tries `patterns` once on each of their root ops under `scope`, and folds
/// nothing else. With `remarks`, each match failure becomes a remark.
void applyImportPatterns(mlir::Operation *scope,
                         mlir::RewritePatternSet patterns, bool remarks);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_IMPORT_H
