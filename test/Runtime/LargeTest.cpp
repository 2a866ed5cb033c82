//===- LargeTest.cpp - Gradients that are stored past the caches ----------===//

#include "Problems.h"

#include <gtest/gtest.h>
#include <memory>

using namespace poolir::test;

namespace {

struct Large {
  int64_t kind, layout, channels, width;
  /// How far dx is from the start of a cache line.
  int64_t offset;
};

class LargeGradient : public testing::TestWithParam<Large> {};

INSTANTIATE_TEST_SUITE_P(
    Alignments, LargeGradient,
    testing::Values(Large{POOLRT_MAX, POOLRT_CHANNELS_FIRST, 64, 240, 0},
                    Large{POOLRT_AVG, POOLRT_CHANNELS_FIRST, 64, 240, 4},
                    Large{POOLRT_AVG, POOLRT_CHANNELS_FIRST, 64, 248, 0},
                    Large{POOLRT_MAX, POOLRT_CHANNELS_LAST, 64, 240, 0},
                    Large{POOLRT_AVG, POOLRT_CHANNELS_LAST, 64, 240, 0},
                    Large{POOLRT_MAX, POOLRT_CHANNELS_LAST, 64, 240, 8},
                    Large{POOLRT_AVG, POOLRT_CHANNELS_LAST, 72, 240, 0}));

TEST_P(LargeGradient, OfTwoByTwoWindows) {
  constexpr int64_t kHeight = 176, kLine = 16;
  constexpr float kJunk = -1;
  auto [kind, layout, channels, width, offset] = GetParam();
  poolrt_desc desc =
      describe(kind, layout, channels, {{kHeight, 2, 2}, {width, 2, 2}});
  desc.index_encoding = POOLRT_INDEX_WINDOW;
  desc.index_bytes = 1;
  int64_t size = channels * kHeight * width;
  std::vector<float> dy(size / 4), storage(size + 3 * kLine, kJunk);
  std::vector<uint8_t> taps(dy.size());
  for (size_t i = 0; i < dy.size(); ++i) {
    dy[i] = float(i + 1);
    taps[i] = i % 7 % 4;
  }
  void *line = storage.data();
  size_t room = storage.size() * sizeof(float);
  float *dx =
      static_cast<float *>(std::align(kLine * sizeof(float), 0, line, room)) +
      offset;
  ASSERT_EQ(poolrt_backward_f32(&desc, dy.data(), nullptr, taps.data(), dx),
            POOLRT_OK);

  int64_t inner = layout == POOLRT_CHANNELS_LAST ? channels : 1;
  for (int64_t i = 0; i < size; ++i) {
    int64_t row = i / inner / width, column = i / inner % width;
    int64_t window = (row / 2 * (width / 2) + column / 2) * inner + i % inner;
    float share = kind == POOLRT_AVG
                      ? 0.25F
                      : float(taps[window] == row % 2 * 2 + column % 2);
    ASSERT_EQ(dx[i], dy[window] * share) << "at " << i;
  }
  EXPECT_EQ(dx[size], kJunk);
}

} // namespace
