//===- Bridges.h - Between a host's tensors and ours ------------*- C++ -*-===//
//
// Upstream's ops take builtin tensors of signless elements. A bridge is the
// cast between such a tensor and one of the torch dialect, or one with a sign.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_BRIDGES_H
#define POOLIR_IMPORT_ABSORB_BRIDGES_H

#include "Import/Absorb/Torch.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir::import {

/// `asTensorType`, without a sign.
RankedTensorType asSignless(Type type);

bool isBridge(Operation *op);

/// `value` in `type`. A bridge from that type is undone.
Value bridge(OpBuilder &builder, Location loc, Value value, Type type);

/// `value` in the type that upstream's ops take.
Value toSignless(OpBuilder &builder, Location loc, Value value);

/// Gives the users of `old` the tensor `value`, with a bridge where they need
/// one, and without those that they then do not.
void replaceBridged(RewriterBase &rewriter, Value old, Value value);

/// Erases `ops` and the ops that they use, as far as they are unused.
void eraseUnused(RewriterBase &rewriter, ArrayRef<Operation *> ops);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_BRIDGES_H
