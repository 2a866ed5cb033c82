//===- Kinds.h - What each kind of pooling needs ----------------*- C++ -*-===//
//
// Code asks these traits, in a switch where it must tell all cases apart. The
// compiler then names each place that a new kind or form has to be taught to.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_DIALECT_POOL_IR_KINDS_H
#define POOLIR_DIALECT_POOL_IR_KINDS_H

#include "poolir/Dialect/Pool/IR/Plan.h"

namespace poolir {

/// How the taps of a window become its result (V1).
enum class Form : uint8_t {
  /// It is one of the taps. Its gradient goes to that one.
  Selection,
  /// It is their sum over a divisor. Its gradient does not depend on them.
  Sum,
  /// It is the root of such a sum of their powers.
  Norm
};

struct KindTraits {
  Form form;
  /// For a selection, whether the greatest tap wins.
  bool picksGreatest;
  /// Whether the default divisor is the number of valid taps, and not 1.
  bool countsTaps;
};

constexpr KindTraits traitsOf(Kind kind) {
  switch (kind) {
  case Kind::Max:
    return {Form::Selection, /*picksGreatest=*/true, /*countsTaps=*/false};
  case Kind::Min:
    return {Form::Selection, /*picksGreatest=*/false, /*countsTaps=*/false};
  case Kind::Avg:
    return {Form::Sum, /*picksGreatest=*/false, /*countsTaps=*/true};
  case Kind::Lp:
    return {Form::Norm, /*picksGreatest=*/false, /*countsTaps=*/false};
  }
  llvm_unreachable("unknown kind");
}

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_KINDS_H
