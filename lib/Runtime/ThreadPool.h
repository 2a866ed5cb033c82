//===- ThreadPool.h - The built-in executor ---------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_THREADPOOL_H
#define POOLIR_LIB_RUNTIME_THREADPOOL_H

#include "poolir/Runtime/poolrt.h"

namespace poolir::rt {

/// Runs `task` over [0, count) on the caller and up to `threads` - 1 workers.
void runOnPool(int32_t threads, int64_t count, poolrt_task_fn task,
               void *context);

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_THREADPOOL_H
