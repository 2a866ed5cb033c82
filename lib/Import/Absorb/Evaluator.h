//===- Evaluator.h - What a value is known to be ----------------*- C++ -*-===//
//
// Front ends spell one constant or divisor in many ways. Working out its
// numbers covers them all.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_EVALUATOR_H
#define POOLIR_IMPORT_ABSORB_EVALUATOR_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

class Evaluator {
public:
  /// With an importer, its sums of constants are constants too.
  explicit Evaluator(Importer importer = nullptr) : importer(importer) {}

  /// Takes `value` to be `term`, whatever defines it.
  void assume(Value value, Term term) { known[value] = std::move(term); }
  /// Takes the dynamic sizes that nothing defines to be unrelated numbers, the
  /// first of which is `size`.
  void assumeSizesFrom(int64_t size) { nextSize = size; }

  /// A scalar inside a linalg op is a tensor over that op's loops.
  std::optional<Term> evaluate(Value value);
  Term evaluate(Size size);

private:
  std::optional<Term> evaluateOp(Operation *op);
  std::optional<Term> evaluateArgument(BlockArgument argument);
  std::optional<Term> evaluateLinalg(Operation *op);
  std::optional<Term> evaluateSum(Operation *op);
  std::optional<Term> evaluatePad(const Padding &pad, Value result);
  std::optional<Term> evaluateElement(Value tensor, ValueRange indices);
  std::optional<Term> deriveSize(Size size);
  std::optional<Table> evaluateConstant(Value value);

  Importer importer;
  DenseMap<Value, std::optional<Term>> known;
  DenseMap<Size, int64_t> assumedSizes;
  std::optional<int64_t> nextSize;
  unsigned depth = 0;
};

/// The number that a scalar, or every element of a tensor, is known to be.
std::optional<double> getUniformValue(Value value);

/// Whether two sizes of a Term are one, even if that is computed twice.
bool isSameSize(Size first, Size second);

/// Whether the two sizes are known to be equal.
bool areEqual(Size first, Size second);

/// The dimension that each result of an indexing map is, or kNoDim for 0.
std::optional<Dims> getProjection(AffineMap map);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_EVALUATOR_H
