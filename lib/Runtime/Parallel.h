//===- Parallel.h - The parallel-for on lambdas -----------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_PARALLEL_H
#define POOLIR_LIB_RUNTIME_PARALLEL_H

#include "poolir/Runtime/poolrt.h"

namespace poolir::rt {

/// The count that was set, or 0 if the default applies.
int32_t getChosenThreads();

/// Calls `body(begin, end)` on ranges that cover [0, count).
template <typename Body>
void parallelFor(int64_t count, Body body) {
  auto task = [](int64_t begin, int64_t end, void *context) {
    (*static_cast<Body *>(context))(begin, end);
  };
  poolrt_parallel_for(count, task, &body);
}

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_PARALLEL_H
