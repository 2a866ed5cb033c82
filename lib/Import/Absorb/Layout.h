//===- Layout.h - Any tensor as an image ------------------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_LAYOUT_H
#define POOLIR_IMPORT_ABSORB_LAYOUT_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// How a pool op sees the input of a pooling, without moving an element.
struct ImageLayout {
  /// The pooling's spec, with its layout and windows.
  PoolSpec spec;
  /// For each dimension of the input, the pool op's that it is part of.
  Dims groups;
};

OrRefusal<ImageLayout> chooseLayout(const Pooling &pooling);

/// Reshapes `tensor`, whose dimensions belong to the ascending groups `from`,
/// to one whose dimensions belong to `to`. A group that only one side has, and
/// kNoDim, are of size 1. `sizes` are the result's, and may be left out if `to`
/// splits no group.
Value regroup(OpBuilder &builder, Location loc, Value tensor,
              ArrayRef<int> from, ArrayRef<int> to,
              ArrayRef<OpFoldResult> sizes = {});

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_LAYOUT_H
