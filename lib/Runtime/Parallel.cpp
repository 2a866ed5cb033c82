//===- Parallel.cpp - The parallel-for and its settings -------------------===//

#include "Parallel.h"
#include "Status.h"
#include "System/System.h"
#include "ThreadPool.h"

#include <algorithm>
#include <atomic>

using namespace poolir::rt;

/// Each is 0 until it is known.
static std::atomic<int32_t> chosenThreads{0}, defaultThreads{0};
static std::atomic<const poolrt_executor *> hostExecutor{nullptr};

poolrt_status poolrt_set_num_threads(int32_t count) {
  if (count < 0 || count > POOLRT_MAX_THREADS)
    return fail(POOLRT_INVALID_ARGUMENT,
                "the thread count is %d, expected 1 to %d or 0 for the default",
                count, POOLRT_MAX_THREADS);
  chosenThreads = count;
  defaultThreads = 0;
  return POOLRT_OK;
}

int32_t poolir::rt::getChosenThreads() { return chosenThreads; }

int32_t poolrt_get_num_threads() {
  if (int32_t count = chosenThreads)
    return count;
  if (int32_t count = defaultThreads)
    return count;
  return defaultThreads = int32_t(
             std::clamp<int64_t>(sys::countCpus(), 1, POOLRT_MAX_THREADS));
}

poolrt_status poolrt_set_executor(const poolrt_executor *executor) {
  if (executor && !executor->run)
    return fail(POOLRT_NULL_POINTER, "the executor's run function is null");
  hostExecutor = executor;
  return POOLRT_OK;
}

void poolrt_parallel_for(int64_t count, poolrt_task_fn task, void *context) {
  if (count <= 0)
    return;
  if (count > 1) {
    if (const poolrt_executor *executor = hostExecutor)
      return executor->run(count, task, context, executor->state);
    if (int32_t threads = poolrt_get_num_threads(); threads > 1)
      return runOnPool(threads, count, task, context);
  }
  task(0, count, context);
}
