//===- Remarks.h - Telling what was done, and what was left -----*- C++ -*-===//
//
// Each remark goes to MLIR's remark engine, in the category `pool` and under
// the name of its `step`.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_DIALECT_POOL_IR_REMARKS_H
#define POOLIR_DIALECT_POOL_IR_REMARKS_H

#include "mlir/IR/Location.h"

namespace poolir {

enum class Outcome : uint8_t { Done, Left, Considered };

/// With `prints`, it is a diagnostic too.
void tell(mlir::Location loc, Outcome outcome, llvm::StringRef step,
          const llvm::Twine &text, bool prints);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_REMARKS_H
