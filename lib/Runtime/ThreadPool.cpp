//===- ThreadPool.cpp - The built-in executor -----------------------------===//
//
// A loop is cut into chunks, and each thread owns a contiguous share of them,
// the same from call to call, so that its cache stays warm. A thread that runs
// out steals from the far end of the other shares. The caller waits only for
// workers that have joined in, never for one that is still waking up.
//
//===----------------------------------------------------------------------===//

#include "ThreadPool.h"

#include "Cpu.h"
#include "System/System.h"

#include <algorithm>
#include <atomic>
#include <new>
#include <optional>

using namespace poolir::rt;

namespace {

constexpr size_t kCacheLine = 64;
constexpr int64_t kChunksPerThread = 8;
constexpr int64_t kSpinNanoseconds = 200'000;

/// Polls `ready` for a short time. Yielding between bursts lets the thread
/// that is being waited for run when CPUs are oversubscribed.
template <typename Predicate>
bool spinUntil(Predicate ready) {
  for (int64_t deadline = 0;; sys::yield()) {
    for (int step = 0; step < 256; ++step, relax())
      if (ready())
        return true;
    if (deadline == 0)
      deadline = sys::nanoseconds() + kSpinNanoseconds;
    else if (sys::nanoseconds() > deadline)
      return false;
  }
}

/// Where threads wait for a change in sequentially consistent atomics.
class Signal {
public:
  template <typename Predicate>
  void await(Predicate ready) {
    if (spinUntil(ready))
      return;
    monitor.lock();
    ++sleepers;
    while (!ready())
      monitor.wait();
    --sleepers;
    monitor.unlock();
  }

  void notify() {
    if (sleepers == 0)
      return;
    // A sleeper holds the lock from its last test until it waits.
    monitor.lock();
    monitor.unlock();
    monitor.wakeAll();
  }

private:
  std::atomic<int32_t> sleepers{0};
  sys::Monitor monitor;
};

/// A range of chunk numbers that can be taken from either end.
class alignas(kCacheLine) Share {
public:
  void assign(int64_t begin, int64_t end) {
    range.store(uint32_t(end << kBits | begin), std::memory_order_relaxed);
  }

  std::optional<int64_t> take(bool fromFront) {
    uint32_t seen = range.load(std::memory_order_relaxed);
    for (;;) {
      uint32_t begin = seen % (1U << kBits), end = seen >> kBits;
      if (begin == end)
        return std::nullopt;
      uint32_t rest = fromFront ? seen + 1 : seen - (1U << kBits);
      if (range.compare_exchange_weak(seen, rest, std::memory_order_relaxed))
        return fromFront ? begin : end - 1;
    }
  }

private:
  static constexpr int kBits = 16;
  static_assert(kChunksPerThread * POOLRT_MAX_THREADS < 1 << kBits);
  std::atomic<uint32_t> range{0};
};

struct Job {
  poolrt_task_fn task = nullptr;
  void *context = nullptr;
  int64_t count = 0;
  int64_t chunks = 0;
  uint64_t floatMode = 0;

  int64_t chunkStart(int64_t chunk) const {
    return chunk * (count / chunks) + std::min(chunk, count % chunks);
  }
};

class Pool {
public:
  void run(int32_t wanted, int64_t count, poolrt_task_fn task, void *context);

private:
  // The gate holds, from its lowest bit: the number of workers inside the job,
  // the number of threads that the job admits (0 once closed), and the job's
  // serial number.
  static constexpr uint64_t kAdmitted = uint64_t(1) << 16;
  static constexpr uint64_t kSerial = uint64_t(1) << 32;
  static int32_t admitted(uint64_t gate) { return uint16_t(gate / kAdmitted); }
  static int32_t inside(uint64_t gate) { return uint16_t(gate); }

  [[noreturn]] void serve();
  void work(int32_t self, int32_t threads);

  alignas(kCacheLine) std::atomic<uint64_t> gate{0};
  Job job;
  alignas(kCacheLine) std::atomic<bool> busy{false};
  int32_t workers = 0;
  std::atomic<int32_t> lastWorkerId{0};
  alignas(kCacheLine) Signal opened;
  Signal emptied;
  Share shares[POOLRT_MAX_THREADS];
};

Pool pool;

void Pool::run(int32_t wanted, int64_t count, poolrt_task_fn task,
               void *context) {
  if (busy.exchange(true, std::memory_order_acquire))
    return task(0, count, context);
  wanted = int32_t(std::min<int64_t>(wanted, count));
  // If the system refuses a thread, the pool makes do with those that it has.
  while (workers < wanted - 1 && sys::startThread([] { pool.serve(); }))
    ++workers;
  int32_t threads = std::min(wanted, workers + 1);

  int64_t chunks = std::min(count, threads * kChunksPerThread);
  for (int32_t i = 0; i < threads; ++i)
    shares[i].assign(chunks * i / threads, chunks * (i + 1) / threads);
  job = {task, context, count, chunks, getFloatMode()};

  gate += kSerial + threads * kAdmitted;
  opened.notify();
  work(0, threads);
  gate -= threads * kAdmitted;
  if (inside(gate) != 0)
    emptied.await([&] { return inside(gate) == 0; });
  busy.store(false, std::memory_order_release);
}

void Pool::serve() {
  int32_t self = ++lastWorkerId;
  for (uint64_t served = 0;;) {
    uint64_t seen = 0;
    opened.await([&] {
      seen = gate;
      return seen / kSerial != served && self < admitted(seen);
    });
    if (!gate.compare_exchange_strong(seen, seen + 1))
      continue;
    served = seen / kSerial;
    setFloatMode(job.floatMode);
    work(self, admitted(seen));
    if (inside(--gate) == 0)
      emptied.notify();
  }
}

void Pool::work(int32_t self, int32_t threads) {
  const Job mine = job;
  for (int32_t i = 0; i < threads; ++i) {
    Share &share = shares[(self + i) % threads];
    while (std::optional<int64_t> chunk = share.take(/*fromFront=*/i == 0))
      mine.task(mine.chunkStart(*chunk), mine.chunkStart(*chunk + 1),
                mine.context);
  }
}

/// A child process has none of the workers, and may have inherited held locks.
[[gnu::constructor]] void resetPoolAfterFork() {
  sys::callAfterFork([] { new (&pool) Pool(); });
}

} // namespace

void poolir::rt::runOnPool(int32_t threads, int64_t count, poolrt_task_fn task,
                           void *context) {
  pool.run(threads, count, task, context);
}
