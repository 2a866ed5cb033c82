//===- ParallelTest.cpp - The parallel-for --------------------------------===//

#include "poolir/Runtime/poolrt.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <gtest/gtest.h>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

template <typename Body>
void forRanges(int64_t count, Body body) {
  auto task = [](int64_t begin, int64_t end, void *context) {
    (*static_cast<Body *>(context))(begin, end);
  };
  poolrt_parallel_for(count, task, &body);
}

bool visitsEachOnce(int64_t count) {
  std::vector<int> visits(count);
  forRanges(count, [&](int64_t begin, int64_t end) {
    while (begin < end)
      ++visits.at(begin++);
  });
  return visits == std::vector<int>(count, 1);
}

/// Calls `body` on `threads` threads; it hangs unless they all run at once.
template <typename Body>
void onEveryThread(int threads, Body body) {
  std::atomic<int> arrived{0};
  forRanges(threads, [&](int64_t, int64_t) {
    for (++arrived; arrived < threads;)
      std::this_thread::yield();
    body();
  });
}

class Parallel : public testing::Test {
protected:
  void SetUp() override { poolrt_set_num_threads(3); }
  void TearDown() override { poolrt_set_num_threads(0); }
};

TEST_F(Parallel, CoversTheRangeOnce) {
  for (int threads : {1, 2, 7, 3}) {
    ASSERT_EQ(poolrt_set_num_threads(threads), POOLRT_OK);
    for (int64_t count = 0; count < 200; ++count)
      ASSERT_TRUE(visitsEachOnce(count)) << count << " on " << threads;
  }
}

TEST_F(Parallel, ExtremeCounts) {
  std::atomic<int64_t> covered{0};
  auto add = [&](int64_t begin, int64_t end) { covered += end - begin; };
  forRanges(-5, add);
  forRanges(INT64_MAX, add);
  EXPECT_EQ(covered, INT64_MAX);
}

TEST_F(Parallel, StealsFromAThreadThatIsHeldUp) {
  constexpr int kCount = 12;
  std::atomic<int> done{0};
  forRanges(kCount, [&](int64_t begin, int64_t) {
    while (begin == 0 && done < kCount - 1)
      std::this_thread::yield();
    ++done;
  });
  EXPECT_EQ(done, kCount);
}

TEST_F(Parallel, WakesSleepingThreads) {
  auto outlastSpinning = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> calls{0};
  for (int round = 1; round <= 3; ++round, outlastSpinning()) {
    onEveryThread(3, [&] {
      if (std::this_thread::get_id() != caller)
        outlastSpinning();
      ++calls;
    });
    EXPECT_EQ(calls, 3 * round);
  }
}

TEST_F(Parallel, Nests) {
  onEveryThread(3, [] { EXPECT_TRUE(visitsEachOnce(50)); });
}

TEST_F(Parallel, SeveralCallersWhileTheThreadCountChanges) {
  auto call = [] {
    for (int round = 0; round < 300; ++round) {
      poolrt_set_num_threads(round % 5);
      ASSERT_TRUE(visitsEachOnce(64));
    }
  };
  std::thread callers[] = {std::thread(call), std::thread(call),
                           std::thread(call)};
  for (std::thread &caller : callers)
    caller.join();
}

TEST_F(Parallel, WorkersRoundAsTheCallerDoes) {
  auto third = [] {
    volatile float one = 1;
    volatile float result = one / 3;
    return result;
  };
  for (int mode : {FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    float expected = third();
    onEveryThread(3, [&] { EXPECT_EQ(third(), expected); });
  }
}

#ifndef _WIN32
TEST_F(Parallel, ForkWhileThePoolIsBusy) {
  std::atomic<int> inside{0};
  std::atomic<bool> forked{false};
  std::thread caller([&] {
    onEveryThread(3, [&] {
      for (++inside; !forked;)
        std::this_thread::yield();
    });
  });
  while (inside < 3)
    std::this_thread::yield();
  pid_t child = fork();
  if (child == 0) {
    onEveryThread(3, [] {});
    _exit(visitsEachOnce(100) ? 0 : 1);
  }
  forked = true;
  caller.join();
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

TEST_F(Parallel, RefusesBadSettings) {
  EXPECT_EQ(poolrt_set_num_threads(-1), POOLRT_INVALID_ARGUMENT);
  EXPECT_EQ(poolrt_set_num_threads(POOLRT_MAX_THREADS + 1),
            POOLRT_INVALID_ARGUMENT);
  EXPECT_EQ(poolrt_get_num_threads(), 3);
  poolrt_executor empty{};
  EXPECT_EQ(poolrt_set_executor(&empty), POOLRT_NULL_POINTER);
}

TEST_F(Parallel, UsesTheHostsExecutor) {
  int loops = 0;
  auto run = [](int64_t count, poolrt_task_fn task, void *context,
                void *state) {
    ++*static_cast<int *>(state);
    task(0, count, context);
  };
  poolrt_executor executor{run, &loops};
  ASSERT_EQ(poolrt_set_executor(&executor), POOLRT_OK);
  EXPECT_TRUE(visitsEachOnce(10));
  EXPECT_TRUE(visitsEachOnce(1));
  ASSERT_EQ(poolrt_set_executor(nullptr), POOLRT_OK);
  EXPECT_TRUE(visitsEachOnce(10));
  EXPECT_EQ(loops, 1);
}

} // namespace
