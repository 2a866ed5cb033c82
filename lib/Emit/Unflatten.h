//===- Unflatten.h - From a flat number to coordinates ----------*- C++ -*-===//

#ifndef POOLIR_EMIT_UNFLATTEN_H
#define POOLIR_EMIT_UNFLATTEN_H

#include "Emit/Lanes.h"
#include "Emit/Loops.h"

namespace poolir {

/// Splits `flat` into coordinates among `sizes`; the first has no bound. If
/// `isByte`, it is below 256 and the sizes are constant.
Values unflatten(Emitter &b, Value flat, ArrayRef<Index> sizes,
                 bool isByte = false);

} // namespace poolir

#endif // POOLIR_EMIT_UNFLATTEN_H
