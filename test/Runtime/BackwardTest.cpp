//===- BackwardTest.cpp - Gradients against the reference -----------------===//

#include "GuardedArray.h"
#include "Problems.h"
#include "Reference.h"

#include <cmath>
#include <cstring>
#include <gtest/gtest.h>
#include <thread>

using namespace poolir::test;

namespace {

using Floats = std::vector<float>;
using Indices = std::vector<int64_t>;
using Expected = std::vector<Reference::Element>;

/// Sanitized and emulated runs ask for fewer.
int problemCount() {
  const char *wanted = std::getenv("POOLRT_TEST_PROBLEMS");
  return wanted ? std::stoi(wanted) : 600;
}

/// Random operands for one problem, and the checks that every result gets.
class Case {
public:
  Case(const poolrt_desc &desc, Random &random)
      : desc(desc), reference(desc), random(random),
        dy(draw(reference.outputElements(), 1000, random.oneIn(8))),
        x(draw(reference.inputElements(), random.pick({1, 3, 1000}),
               desc.kind != POOLRT_LP && random.oneIn(2))) {}

  void checkAllRoutes() const {
    if (desc.kind == POOLRT_AVG || desc.kind == POOLRT_LP)
      return check(reference.spread(dy, x), {});
    Indices indices = reference.indices(x);
    Expected expected = reference.route(dy, indices);
    check(expected, indices);
    check(expected, {});
  }

  void checkHostileIndices() const {
    Indices indices = reference.indices(x);
    for (int64_t &index : indices) {
      int64_t nearby = index + random.between(-20, 20);
      index = random.pick<int64_t>(
          {index, nearby, nearby, random.between(-1, 300),
           reference.inputElements(), index + (int64_t(1) << 32),
           index + (1 << 30), INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN});
      if (desc.index_bytes < 8)
        index = desc.index_bytes == 1 ? uint8_t(index) : int32_t(index);
    }
    check(reference.route(dy, indices), indices);
  }

private:
  /// Few levels give many ties.
  Floats draw(int64_t count, int64_t levels, bool withSpecials) {
    int64_t odds = random.pick({1, 4, 30});
    Floats values(count);
    for (float &value : values)
      value = withSpecials && random.oneIn(odds)
                  ? random.pick({NAN, NAN, INFINITY, -INFINITY, -0.0F})
                  : 3 * float(random.between(-levels, levels)) / float(levels);
    return values;
  }

  template <typename Index>
  Floats run(int64_t taskBytes, const Indices &indices) const {
    poolrt_desc split = desc;
    split.task_bytes = taskBytes;
    bool atEnd = random.oneIn(2);
    GuardedArray<float> in(x, atEnd), gradient(dy, atEnd),
        dx(Floats(x.size(), 1e30F), atEnd);
    GuardedArray<Index> saved(indices, atEnd);
    bool needsInput = indices.empty() && desc.kind != POOLRT_AVG;
    EXPECT_EQ(poolrt_backward_f32(
                  &split, gradient.data(), needsInput ? in.data() : nullptr,
                  indices.empty() ? nullptr : saved.data(), dx.data()),
              POOLRT_OK)
        << poolrt_last_error();
    return dx.contents();
  }

  Floats run(int64_t taskBytes, const Indices &indices) const {
    if (desc.index_bytes == 1)
      return run<uint8_t>(taskBytes, indices);
    return desc.index_bytes == 4 ? run<int32_t>(taskBytes, indices)
                                 : run<int64_t>(taskBytes, indices);
  }

  void check(const Expected &expected, const Indices &indices) const {
    Floats whole = run(0, indices);
    Floats split = run(random.pick({1, 500, 4000}), indices);
    for (size_t i = 0; i < whole.size(); ++i) {
      auto [value, magnitude] = expected[i];
      bool bothNan = std::isnan(whole[i]) && std::isnan(split[i]);
      bool same = whole[i] == split[i] &&
                  std::signbit(whole[i]) == std::signbit(split[i]);
      bool close = std::isfinite(value)
                       ? std::abs(whole[i] - value) <= 1e-5 * magnitude
                       : whole[i] == value;
      ASSERT_TRUE(std::isnan(value) ? bothNan : same && close)
          << "dx[" << i << "] is " << whole[i] << ", when split " << split[i]
          << ", expected " << value;
    }
  }

  poolrt_desc desc;
  Reference reference;
  Random &random;
  Floats dy, x;
};

class Backward : public testing::TestWithParam<int64_t> {
protected:
  void SetUp() override { poolrt_set_num_threads(3); }
  void TearDown() override { poolrt_set_num_threads(0); }

  static void checkInEveryLayout(int64_t channels,
                                 std::initializer_list<AxisSpec> axes) {
    Random random(channels);
    for (int64_t layout :
         {POOLRT_CHANNELS_LAST, POOLRT_CHANNELS_FIRST, POOLRT_BLOCKED}) {
      poolrt_desc desc = describe(GetParam(), layout, channels, axes);
      desc.block = 2;
      Case(desc, random).checkAllRoutes();
    }
  }
};

std::string kindName(const testing::TestParamInfo<int64_t> &info) {
  const char *names[] = {"max", "min", "avg", "lp"};
  return names[info.param];
}

INSTANTIATE_TEST_SUITE_P(Kinds, Backward,
                         testing::Range<int64_t>(POOLRT_MAX, POOLRT_LP + 1),
                         kindName);

TEST_P(Backward, RandomProblems) {
  for (int seed = 0; seed < problemCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(4 * int64_t(seed) + GetParam());
    Case(randomProblem(random, GetParam()), random).checkAllRoutes();
  }
}

TEST_P(Backward, WindowsOverlappingManyTimes) {
  checkInEveryLayout(9, {{2, 2, 1}, {90, 80, 1, 40}});
}

TEST_P(Backward, WindowLargerThanThePlane) {
  checkInEveryLayout(9, {{5, 1000, 300, 700}, {6, 40, 30, 35}});
}

TEST_P(Backward, LongRowsOfFewChannels) {
  checkInEveryLayout(3, {{5, 3, 1, 1}, {300, 4, 1, 2}});
}

TEST_P(Backward, TallWindowsThatDoNotOverlap) {
  checkInEveryLayout(3, {{30, 10, 10}, {40, 10, 10}});
  // With gaps between the windows, and fewer taps in those at the borders.
  checkInEveryLayout(2, {{5, 2, 3}, {27, 8, 11, 3}, {37, 5, 7, 2}});
}

TEST_P(Backward, LanesAlongTheRows) {
  Random random(GetParam());
  for (int round = 0; round < problemCount() / 3 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    poolrt_desc desc = randomProblem(random, GetParam());
    int64_t last = desc.rank - 1;
    desc.layout = POOLRT_CHANNELS_FIRST;
    desc.batch = 1;
    desc.channels = random.pick({1, 3, 5, 9});
    desc.input[last] =
        random.between(8, 40) * std::max<int64_t>(desc.strides[last], 1) +
        random.between(0, 3);
    if (Reference(desc).outputSize(last) >= 1)
      Case(desc, random).checkAllRoutes();
  }
}

TEST_P(Backward, StridesDilationsAndPadsAtTheirLimit) {
  constexpr int64_t kLimit = 1 << 24;
  Random random(GetParam());
  for (int round = 0; round < problemCount() / 10 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    poolrt_desc desc = randomProblem(random, GetParam());
    int64_t axis = random.between(0, desc.rank - 1);
    desc.kernel[axis] = std::min<int64_t>(desc.kernel[axis], 2);
    desc.strides[axis] = kLimit - random.between(0, 2);
    desc.dilations[axis] = random.pick<int64_t>({1, kLimit - 1, kLimit});
    desc.pad_begin[axis] = kLimit - random.between(0, 2);
    desc.pad_end[axis] = kLimit;
    Case(desc, random).checkAllRoutes();
  }
}

TEST(LongAxis, BeyondSixteenBits) {
  Random random(1);
  for (int64_t kind : {POOLRT_MAX, POOLRT_AVG}) {
    Case(describe(kind, POOLRT_CHANNELS_FIRST, 1, {{1, 1, 1}, {65'600, 2, 1}}),
         random)
        .checkAllRoutes();
    Case(
        describe(kind, POOLRT_CHANNELS_LAST, 4, {{65'600, 9, 8, 1}, {1, 1, 1}}),
        random)
        .checkAllRoutes();
  }
}

TEST(LongAxis, OneWindowKeepsItsAccuracy) {
  constexpr int64_t kSize = 250'000;
  poolrt_desc desc = describe(POOLRT_LP, POOLRT_CHANNELS_FIRST, 1,
                              {{1, 1, 1}, {kSize, kSize, 1}});
  Floats x(kSize, 0.1F), dx(kSize);
  float dy = 500;
  ASSERT_EQ(poolrt_backward_f32(&desc, &dy, x.data(), nullptr, dx.data()),
            POOLRT_OK);
  EXPECT_NEAR(dx.front(), 1, 1e-5);
  EXPECT_NEAR(dx.back(), 1, 1e-5);
}

TEST(Indices, OutsideTheirWindowSendNothing) {
  for (int seed = 0; seed < problemCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Case(randomProblem(random, POOLRT_MAX), random).checkHostileIndices();
  }
}

TEST(Indices, OfWindowsAtTheLimitsOfALookup) {
  Random random(3);
  auto check = [&](int64_t channels, std::initializer_list<AxisSpec> axes) {
    for (int64_t layout : {POOLRT_CHANNELS_LAST, POOLRT_CHANNELS_FIRST})
      for (int64_t bytes : {1, 4}) {
        poolrt_desc desc = describe(POOLRT_MAX, layout, channels, axes);
        desc.index_encoding = POOLRT_INDEX_WINDOW;
        desc.index_bytes = bytes;
        Case(desc, random).checkAllRoutes();
        Case(desc, random).checkHostileIndices();
      }
  };
  // With a depth of 1, these sizes add up to 31 and to 32.
  check(25, {{9, 15, 4, 7}, {17, 15, 3, 7}});
  check(2, {{9, 15, 4, 7}, {17, 16, 3, 7}});
  // The most taps, and a row that is cut for its length alone.
  check(2, {{4, 3, 1, 1}, {6, 5, 2, 2}, {19, 17, 3, 8}});
  check(3, {{1, 1, 1}, {1100, 3, 2, 1}});
}

/// Takes a thread for each half of a loop, and notes the longest loop.
void runOnTwoThreads(int64_t count, poolrt_task_fn task, void *context,
                     void *longest) {
  *static_cast<int64_t *>(longest) =
      std::max(*static_cast<int64_t *>(longest), count);
  std::thread other(task, 0, count / 2, context);
  task(count / 2, count, context);
  other.join();
}

TEST(Splitting, OnePlaneIsSharedOutEvenWithoutSpareScratch) {
  int64_t longest = 0;
  poolrt_executor executor{runOnTwoThreads, &longest};
  poolrt_set_num_threads(1);
  poolrt_set_executor(&executor);
  Random random(2);
  Case(
      describe(POOLRT_AVG, POOLRT_CHANNELS_FIRST, 1, {{12, 4, 1}, {130, 4, 1}}),
      random)
      .checkAllRoutes();
  poolrt_set_executor(nullptr);
  poolrt_set_num_threads(0);
  EXPECT_GE(longest, 2);
}

TEST(Splitting, SeveralCallersAtOnce) {
  auto call = [](int seed) {
    Random random(seed);
    for (int64_t kind = POOLRT_MAX; kind <= POOLRT_LP; ++kind)
      Case(randomProblem(random, kind), random).checkAllRoutes();
  };
  std::thread callers[] = {std::thread(call, 1), std::thread(call, 2),
                           std::thread(call, 3)};
  for (std::thread &caller : callers)
    caller.join();
}

} // namespace
