//===- Remarks.h - Telling why a plan won -----------------------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_REMARKS_H
#define POOLIR_SCHEDULE_REMARKS_H

#include "Schedule/Search.h"

namespace poolir {

/// Emits a remark for each candidate of `search`, with its cost.
void explain(mlir::Location loc, const Search &search, const Choice &choice,
             const Machine &machine);

} // namespace poolir

#endif // POOLIR_SCHEDULE_REMARKS_H
