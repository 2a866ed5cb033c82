//===- Body.h - The reduction in a linalg op's body -------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_LINALG_BODY_H
#define POOLIR_IMPORT_LINALG_BODY_H

#include "Import/Absorb/Pooling.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

/// The pooling of `input` into `result`, if the body joins a function of each
/// tap to the result with one max, min or sum. Its axes are not set.
std::optional<Pooling> readBody(linalg::LinalgOp op, OpOperand &input,
                                OpResult result);

} // namespace poolir::import

#endif // POOLIR_IMPORT_LINALG_BODY_H
