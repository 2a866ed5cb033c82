//===- Quotient.h - The correctly rounded average of a sum ------*- C++ -*-===//
//
// A product with the reciprocal rounds twice, which would make the average of
// nine ones 1.0000001. Everything here rounds once, to the element type (V6).
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_QUOTIENT_H
#define POOLIR_EMIT_QUOTIENT_H

#include "Emit/Reduction.h"

namespace poolir {

/// The float `sum` over the divisor of `counts`, in the type of `sum`. Rounding
/// it to a narrower element type gives what rounding the exact quotient would.
Value divideSum(const Reduction &reduction, Value sum,
                const WindowCounts &counts);

} // namespace poolir

#endif // POOLIR_EMIT_QUOTIENT_H
