//===- Temporaries.h - Arrays between the parts of an op --------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_TEMPORARIES_H
#define POOLIR_TRANSFORMS_TEMPORARIES_H

#include "Emit/Index.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace poolir {

/// Creates tensors or memrefs alike, so that a rewrite serves both.
class Temporaries {
public:
  explicit Temporaries(Emitter &b) : b(b) {}

  /// A new array of `element`, of the kind and the shape of `like`.
  Value create(Value like, Type element);
  /// Frees the memrefs, at the insertion point.
  void release();

private:
  Emitter &b;
  SmallVector<Value> buffers;
};

/// What holds the destinations of `op` once it has run.
inline SmallVector<Value> written(Operation *op) {
  if (op->getNumResults())
    return op->getResults();
  return cast<DestinationStyleOpInterface>(op).getDpsInits();
}

} // namespace poolir

#endif // POOLIR_TRANSFORMS_TEMPORARIES_H
