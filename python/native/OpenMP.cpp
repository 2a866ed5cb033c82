//===- OpenMP.cpp - Running kernels on a framework's threads --------------===//

#include "OpenMP.h"
#include "Runtime/Cpu.h"
#include "Runtime/ThreadPool.h"
#include "llvm/ADT/bit.h"

#include <atomic>

namespace {
using StartTeam = void (*)(void (*body)(void *), void *data, unsigned size,
                           unsigned flags);

struct Loop {
  int64_t count;
  poolrt_task_fn task;
  void *context;
  uint64_t floatMode;
  std::atomic<int32_t> vacancies;
  std::atomic<int64_t> next{0};
};
} // namespace

static thread_local StartTeam startTeam = nullptr;
static thread_local int32_t teamSize = 0;

static void joinLoop(void *data) {
  auto &loop = *static_cast<Loop *>(data);
  if (loop.vacancies-- <= 0)
    return;
  // A task rounds as its caller does, whichever thread takes it (V6).
  uint64_t ownMode = poolir::rt::getFloatMode();
  poolir::rt::setFloatMode(loop.floatMode);
  for (int64_t item = loop.next++; item < loop.count; item = loop.next++)
    loop.task(item, item + 1, loop.context);
  poolir::rt::setFloatMode(ownMode);
}

static void runLoop(int64_t count, poolrt_task_fn task, void *context,
                    void * /*state*/) {
  int32_t threads = poolrt_get_num_threads();
  if (threads == 1 || teamSize == 1)
    return task(0, count, context);
  if (teamSize == 0)
    return poolir::rt::runOnPool(threads, count, task, context);
  // The whole team starts, since resizing it would end and create threads.
  Loop loop{count, task, context, poolir::rt::getFloatMode(), {threads}};
  startTeam(joinLoop, &loop, teamSize, 0);
}

void poolir::useOpenMPTeam(uintptr_t entry, int32_t size) {
  static const poolrt_executor executor{runLoop, nullptr};
  poolrt_set_executor(&executor);
  startTeam = llvm::bit_cast<StartTeam>(entry);
  teamSize = entry ? size : 0;
}
