//===- Temporaries.cpp - Arrays between the parts of an op ----------------===//

#include "Transforms/Temporaries.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace poolir {

Value Temporaries::create(Value like, Type element) {
  if (isa<TensorType>(like.getType()))
    return tensor::EmptyOp::create(
        b, tensor::getMixedSizes(b, b.getLoc(), like), element);
  return buffers.emplace_back(memref::AllocOp::create(
      b, memref::getMixedSizes(b, b.getLoc(), like), element));
}

void Temporaries::release() {
  for (Value buffer : std::exchange(buffers, {}))
    memref::DeallocOp::create(b, buffer);
}

} // namespace poolir
