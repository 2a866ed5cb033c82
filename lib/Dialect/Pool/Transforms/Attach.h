//===- Attach.h - One model for every pooling op ----------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_TRANSFORMS_ATTACH_H
#define POOLIR_DIALECT_POOL_TRANSFORMS_ATTACH_H

#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

template <template <typename> class Model, typename... Ops>
void attachToOps(mlir::MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

template <template <typename> class Model>
void attachToPoolingOps(mlir::MLIRContext &context) {
  attachToOps<Model, Pool2DOp, Pool3DOp, AdaptivePool2DOp, AdaptivePool3DOp,
              Pool2DGradOp, Pool3DGradOp, AdaptivePool2DGradOp,
              AdaptivePool3DGradOp, Unpool2DOp, Unpool3DOp, FusedOp>(context);
}

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_TRANSFORMS_ATTACH_H
