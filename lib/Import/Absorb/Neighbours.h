//===- Neighbours.h - How far a pooling can grow ----------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_NEIGHBOURS_H
#define POOLIR_IMPORT_ABSORB_NEIGHBOURS_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// The pooling, as it would read an earlier tensor.
struct Source {
  Pooling pooling;
  /// Whether pads have been added to those of the original op.
  bool hasNewPads = false;
  /// The passes over memory that this saves.
  unsigned saved = 0;
  /// If the op that makes the input is a pad that must stay, the reason.
  Refusal pad = {};
};

/// A later tensor, whose elements each follow from one of the pooling's.
struct Sink {
  View result;
  /// The tensor in terms of the pooling's result, along the pooling's axes.
  Term term;
  /// The passes over memory that this saves.
  unsigned saved = 0;
};

/// The pooling as it is, and then past each pad, slice, rearrangement and
/// elementwise op before it.
SmallVector<Source, 0> findSources(const Pooling &pooling, Importer importer);

/// The pooling's result, and then each later tensor that all of its uses lead
/// to. Unless the result `isSigned`, it is taken to be above 0 and finite.
SmallVector<Sink, 0> findSinks(const Pooling &pooling, Importer importer,
                               bool isSigned);

/// Whether `sink` is `value` everywhere if the pooling's result is.
bool keepsValue(const Pooling &pooling, const Sink &sink, Importer importer,
                double value);

/// The users of `value` that need more than its size.
SmallVector<Operation *> getReaders(Value value);

/// Whether `op` only gives its operand another type or shape, at no cost.
bool isFree(Operation *op);

/// Whether the dimensions that both have, other than those of size 1, lie in
/// another order in `pooling`'s result than in its input.
bool transposes(const Pooling &pooling);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_NEIGHBOURS_H
