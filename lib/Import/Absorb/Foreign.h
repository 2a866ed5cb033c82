//===- Foreign.h - The ops around pooling, in any dialect -------*- C++ -*-===//
//
// Each front end pads, transposes and divides with ops of its own. These
// functions read them all in the same terms. StableHLO is read by name, and is
// not verified unless the host registers it, so nothing about it is trusted.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_FOREIGN_H
#define POOLIR_IMPORT_ABSORB_FOREIGN_H

#include "Import/Absorb/Table.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace poolir::import {

/// Whether `op` is of StableHLO, or of its companion CHLO.
bool isStablehlo(Operation *op);
/// Whether `op` is stablehlo.`name`, with one result and so many operands.
bool isStablehlo(Operation *op, StringRef name, unsigned operands);

/// An attribute that lists `size` integers. An absent one is all `usual`.
std::optional<SmallVector<int64_t>>
getIntegers(Operation *op, StringRef name, size_t size,
            std::optional<int64_t> usual = std::nullopt);

/// The shape of a ranked tensor. Anything else has no dimensions.
ArrayRef<int64_t> shapeOf(Value value);
Dims identityDims(size_t rank);

/// If two shapes differ only by dimensions of size 1: the dimension of `from`
/// that each of `to` is.
std::optional<Dims> pairSizes(ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// For a transposition, a broadcast, a cast of the shape, or a reshape that
/// only adds and drops dimensions of size 1: the dimension of the first operand
/// that each of the result runs along. linalg ops are not read here.
std::optional<Dims> getRearrangement(Operation *op);
/// Whether `op` gives its first operand another shape, of any kind.
bool isReshape(Operation *op);

/// A pad, or a slice, which is a pad by negative amounts.
struct Padding {
  Value source;
  /// A scalar or a tensor that holds the value of the pads. A slice has none.
  Value value;
  SmallVector<int64_t> low, high, interior;
};
/// Whether `op` pads, even if by amounts that are not known.
bool isPad(Operation *op);
std::optional<Padding> getPadding(Operation *op);

enum class Arithmetic : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  CeilDivide,
  Reciprocal,
  Minimum,
  Maximum,
  Absolute,
  Sign,
  Power,
  SquareRoot,
  Convert,
  Compare,
  Select,
  And,
  Or
};
/// What `op` does to each element, if it has the operands for it.
std::optional<Arithmetic> getArithmetic(Operation *op);

/// The outcomes for which a comparison is true.
struct Comparison {
  bool less, equal, greater, unordered;
  bool isUnsigned = false;

  Comparison swapped() const {
    return {greater, equal, less, unordered, isUnsigned};
  }
};
std::optional<Comparison> getComparison(Operation *op);

/// Whether `op` has neither a use nor an effect.
bool isUnused(Operation *op);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_FOREIGN_H
