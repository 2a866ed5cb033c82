//===- TorchPooling.h - A pooling op of the torch dialect -------*- C++ -*-===//

#ifndef POOLIR_IMPORT_TORCH_TORCHPOOLING_H
#define POOLIR_IMPORT_TORCH_TORCHPOOLING_H

#include "Import/Absorb/Bridges.h"
#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// All values are the torch dialect's, and all tensors have the same rank.
struct TorchPooling {
  Direction direction;
  /// A row is pooled as an image of height 1.
  PoolSpec spec;
  /// From 1 to 3.
  unsigned spatialRank;
  /// The input, the output gradient or the values to unpool.
  Value source = {};
  /// What a gradient or an unpooling reads besides, or null.
  Value indices = {}, forwardInput = {};
  /// The result's spatial sizes, where they are operands.
  SmallVector<Value> sizes = {};
  /// The values, and then the indices if anything reads them.
  SmallVector<Value, 2> results = {};
};

/// Describes `op`, if it is a pooling, its gradient or an unpooling.
OrRefusal<TorchPooling> describeTorchPooling(Operation *op);

/// Makes an average an lp norm, if a power comes before it and the root after.
void absorbNorm(TorchPooling &average);

/// Makes the pad before a pooling its `pad_mode`, if that gives the same.
void absorbPad(TorchPooling &pooling);

/// Replaces `op` by a pool op, if it reduces the spatial axes of an image,
/// alone or with the reductions after it.
std::optional<Refusal> convertReduction(Operation *op, RewriterBase &rewriter);

} // namespace poolir::import

#endif // POOLIR_IMPORT_TORCH_TORCHPOOLING_H
