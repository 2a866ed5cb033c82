//===- Term.h - Arithmetic on constants and one unknown ---------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_TERM_H
#define POOLIR_IMPORT_ABSORB_TERM_H

#include "Import/Absorb/Foreign.h"

namespace poolir::import {

/// The size of one dimension of a tensor, or with kNoDim, an integer that is
/// not known further.
using Size = std::pair<Value, int>;

/// A value of the form
///
///     factor * |x|^power * (isOdd ? sign(x) : 1) * sizes / inverseSizes
///
/// where x is an element of one unknown tensor. Without x and the dynamic sizes
/// it is a constant. A division by a count of taps, the power and the root of
/// an lp norm, and a transposition all have this form.
struct Term {
  Term(Table factor) : factor(std::move(factor)) {}
  /// x itself. Unless it `isSigned`, it is taken to be above 0 and finite.
  static Term unknown(Dims dims, bool isSigned = true);

  Table factor;
  double power = 0;
  bool isOdd = false;
  /// If the value depends on x: the dimension of x that each runs along.
  std::optional<Dims> dims;
  SmallVector<Size, 3> sizes, inverseSizes;
  /// Whether x has been rounded to a narrower type.
  bool isRounded = false;
  /// Whether a root of x has been scaled. Under the root, the factor could
  /// underflow.
  bool isScaledRoot = false;
  /// Whether x is taken to be above 0 and finite, which decides comparisons.
  bool isPositive = false;

  bool hasSizes() const { return !sizes.empty() || !inverseSizes.empty(); }
  bool isConstant() const { return !dims && !hasSizes(); }
  /// The one number that all elements are, if they are.
  std::optional<double> getUniform() const {
    return isConstant() ? factor.getUniform() : std::nullopt;
  }
  /// Whether the elements are those of x, in whatever order.
  bool isPlain() const {
    return power == 1 && isOdd && !hasSizes() && factor.getUniform() == 1.0;
  }
};

/// Whether `type` holds the whole number `value` exactly, or rounds the real
/// one. Gives the number that it then is.
std::optional<double> roundTo(Type type, double value);

/// The result of the elementwise `op`, if it has the form of a Term.
std::optional<Term> apply(Operation *op, Arithmetic arithmetic,
                          ArrayRef<Term> operands);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_TERM_H
