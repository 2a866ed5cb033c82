//===- Threads.cpp - Running kernels on PyTorch's threads -----------------===//

#include "Threads.h"
#include "LibTorch.h"
#include "Runtime/Cpu.h"
#include "Runtime/Parallel.h"
#include "Runtime/ThreadPool.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>

using namespace poolir;

namespace {
struct Loop {
  int64_t count;
  poolrt_task_fn task;
  void *context;
  uint64_t floatMode;
  std::atomic<int64_t> next{0};
};
} // namespace

static thread_local bool isInPyTorch = false;

static void joinLoop(int64_t /*begin*/, int64_t /*end*/, void *data) {
  auto &loop = *static_cast<Loop *>(data);
  // A task rounds as its caller does, whichever thread takes it (V6).
  uint64_t ownMode = rt::getFloatMode();
  rt::setFloatMode(loop.floatMode);
  for (int64_t item = loop.next++; item < loop.count; item = loop.next++)
    loop.task(item, item + 1, loop.context);
  rt::setFloatMode(ownMode);
}

/// Our default count is no limit here. It follows the caller's affinity mask,
/// which OMP_PROC_BIND narrows to one core.
static int32_t countThreads() {
  if (!isInPyTorch)
    return poolrt_get_num_threads();
  int32_t theirs = libtorch::getNumThreads(), chosen = rt::getChosenThreads();
  return chosen == 0 ? theirs : std::min(theirs, chosen);
}

static void runLoop(int64_t count, poolrt_task_fn task, void *context,
                    void * /*state*/) {
  int32_t threads = countThreads();
  if (threads == 1)
    return task(0, count, context);
  if (!isInPyTorch)
    return rt::runOnPool(threads, count, task, context);
  Loop loop{count, task, context, rt::getFloatMode()};
  libtorch::parallelFor(threads, joinLoop, &loop);
}

int32_t libtorch::callOnThreads(LoadedProgram::Entry entry, int64_t *slots) {
  static const poolrt_executor executor{runLoop, nullptr};
  [[maybe_unused]] static const auto once = poolrt_set_executor(&executor);
  llvm::SaveAndRestore inside(isInPyTorch, true);
  return entry(slots);
}
