//===- Borders.h - A pad before a pool op as its pad_mode -------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_BORDERS_H
#define POOLIR_IMPORT_ABSORB_BORDERS_H

#include "mlir/IR/PatternMatch.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir::import {

/// How an image was padded.
struct Border {
  PadMode mode;
  /// A constant's value, as the clause has it.
  mlir::Attribute value = {};
  /// For each spatial axis. A negative end cuts the image.
  llvm::SmallVector<std::pair<int64_t, int64_t>, 3> pads = {};
};

/// The op that gives the same results from the image of these spatial `sizes`,
/// if `spec` pools that with its `border`.
std::optional<PoolSpec> withBorder(PoolSpec spec, const Border &border,
                                   llvm::ArrayRef<int64_t> sizes);

/// Makes `op` read the image itself, if its input is one with a border.
void absorbBorder(mlir::RewriterBase &rewriter, PoolingOp op);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_BORDERS_H
