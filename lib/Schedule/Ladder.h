//===- Ladder.h - The sizes at which dynamic ones are counted ---*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_LADDER_H
#define POOLIR_SCHEDULE_LADDER_H

#include "Schedule/Trial.h"

namespace poolir {

/// Sizes that `op` may be called with, by growing planes. There is one entry if
/// its spatial sizes are static.
llvm::SmallVector<CallSizes, 0> ladderOf(PoolingOp op);

} // namespace poolir

#endif // POOLIR_SCHEDULE_LADDER_H
