//===- Arithmetic.h - A body's scalar ops, on vectors -----------*- C++ -*-===//

#ifndef POOLIR_EMIT_ARITHMETIC_H
#define POOLIR_EMIT_ARITHMETIC_H

#include "Emit/Lanes.h"
#include "mlir/IR/IRMapping.h"

namespace poolir {

/// Emits the arith or math `op` for the operands that `values` gives it, and
/// maps its results there. It stays scalar if they all are, so that it can
/// leave the inner loops. f16 and bf16 go through f32 and are rounded after
/// each op.
void emitArithmetic(Emitter &b, Operation &op, IRMapping &values,
                    bool nativeF16);

} // namespace poolir

#endif // POOLIR_EMIT_ARITHMETIC_H
