//===- Surroundings.h - The ops that front ends put around pooling -*- C++
//-*-===//

#ifndef POOLIR_CONVERSION_LINALGTOPOOL_SURROUNDINGS_H
#define POOLIR_CONVERSION_LINALGTOPOOL_SURROUNDINGS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"

namespace poolir {

/// The number that a scalar, or every element of a tensor, is known to be.
mlir::TypedAttr getUniformValue(mlir::Value value);

/// Whether combining `value` into `soFar` always leaves `soFar`. For a sum,
/// `soFar` must be zero.
bool isAbsorbed(const PoolSpec &spec, mlir::TypedAttr value,
                mlir::TypedAttr soFar);

/// The pad that gives `input`, if it only adds a known number of taps on the
/// spatial axes, and those cannot change a reduction that starts at `initial`.
mlir::tensor::PadOp matchAbsorbedPad(const PoolSpec &spec, mlir::Value input,
                                     mlir::TypedAttr initial);

struct Division {
  mlir::Operation *op;
  int64_t divisor;
};

/// The only user of `sum`, if it divides each element by the same whole number.
std::optional<Division> matchDivision(mlir::Value sum);

} // namespace poolir

#endif // POOLIR_CONVERSION_LINALGTOPOOL_SURROUNDINGS_H
