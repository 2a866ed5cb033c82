//===- Code.h - A host's elementwise ops, in arith and math -----*- C++ -*-===//

#ifndef POOLIR_IMPORT_ELEMENTWISE_CODE_H
#define POOLIR_IMPORT_ELEMENTWISE_CODE_H

#include "Import/Absorb/Bridges.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

/// Builds scalar ops, and folds them where it can.
struct ScalarBuilder : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value number(Type type, double value);
  Value integer(Type type, const APInt &value);
  /// The op with this name, whose result has the type of its first operand.
  Value apply(StringRef name, ValueRange operands);
  Value compare(arith::CmpFPredicate predicate, Value a, double b);
  Value select(Value condition, Value a, Value b);
  Value logistic(Value x);
};

/// What an op of StableHLO or of the torch dialect computes for each element.
struct ElementCode {
  /// Fails for an op that is not elementwise, is malformed or is not known.
  static std::optional<ElementCode> read(Operation *op);

  /// Reads an operand along the result's dimensions, of which `sources` names
  /// one of its own, or kNoDim, for each. Fails if the sizes disagree.
  bool addOperand(OpOperand &use, ArrayRef<int> sources);
  /// The same, for an operand that is broadcast as NumPy does it.
  bool addBroadcastOperand(OpOperand &use);

  /// A `linalg.generic` with this code, and a bridge from each operand.
  linalg::GenericOp createGeneric(OpBuilder &builder, Location loc) const;

  /// The result's type, without a sign.
  RankedTensorType type;
  SmallVector<OpOperand *> operands = {};
  /// From the result's coordinates to those of each operand.
  SmallVector<AffineMap> maps = {};
  /// A tensor of the result's sizes, if the op has one.
  Value sizes = {};
  /// Computes an element from those of the operands. Null gives the first.
  std::function<Value(ScalarBuilder &, ValueRange)> write = {};
};

std::optional<ElementCode> readStablehloCode(Operation *op);
std::optional<ElementCode> readTorchCode(Operation *op);

/// Whether `op` is of either dialect, and gives a tensor another shape.
bool isHostReshape(Operation *op);
/// Where such an op only adds and drops dimensions of size 1, the dimension of
/// its operand that each of the result is.
std::optional<Dims> getUnitReshape(Operation *op);

/// The value of a constant of either dialect, without a sign, or null.
TypedAttr getHostConstant(Operation *op);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ELEMENTWISE_CODE_H
