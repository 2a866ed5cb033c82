//===- Orders.h - How ops depend on the order of dimensions -----*- C++ -*-===//

#ifndef POOLIR_IMPORT_ELEMENTWISE_ORDERS_H
#define POOLIR_IMPORT_ELEMENTWISE_ORDERS_H

#include "Import/Absorb/Table.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

/// The dimension of the source that each of the result is.
using Order = SmallVector<int64_t>;

/// `op`, if it computes each element of one tensor on its own.
linalg::LinalgOp asParallel(Operation *op);

/// From the coordinates of the result of `op` to those of an operand.
AffineMap mapOf(linalg::LinalgOp op, OpOperand &use);

/// It is empty unless `op` is a transposition.
Order getOrder(Operation *op);

/// Whether a tensor is the same in any order.
bool hasNoOrder(Value value);

/// Whether `op` joins or cuts tensors of one rank.
bool isJoint(Operation *op);

/// Whether `op` is a pool op that may be rewritten.
bool isFreePooling(Operation *op);

/// About the number of elements.
double weigh(Value value);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ELEMENTWISE_ORDERS_H
