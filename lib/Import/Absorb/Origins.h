//===- Origins.h - Where the elements of a tensor come from -----*- C++ -*-===//
//
// Front ends spell one pad in many ways: as slices that are reversed and
// joined, as insertions, or as a gather. Following the elements back covers
// them all.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_ORIGINS_H
#define POOLIR_IMPORT_ABSORB_ORIGINS_H

#include "Import/Absorb/Table.h"
#include "llvm/ADT/SetVector.h"

namespace poolir::import {

/// A box of elements of the traced tensor, as they lie in an earlier one.
struct Piece {
  using Positions = SmallVector<int64_t, 0>;

  /// The position on one dimension of the earlier tensor.
  struct Coordinate {
    /// The traced dimension that it depends on, or kNoDim.
    int along;
    /// One for each of the `places` along that, or else one for all.
    Positions at;
  };

  /// For each dimension of the traced tensor. A dynamic one has just 0 and 1,
  /// which no op may move.
  SmallVector<Positions, 6> places;
  SmallVector<Coordinate, 6> coordinates;
  /// What the elements are instead, if they are a constant.
  std::optional<double> value = {};
};

/// Pieces that make up `tensor`, if all its elements are constants or copies
/// of those of `root`. `passed` receives the tensors on the way.
std::optional<SmallVector<Piece, 0>>
traceOrigins(Value tensor, Value root, SetVector<Value> *passed = nullptr);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_ORIGINS_H
