//===- DescriptorTest.cpp - Shapes, and calls that must be refused --------===//

#include "Problems.h"
#include "Reference.h"

#include <cmath>
#include <gtest/gtest.h>
#include <thread>

using namespace poolir::test;

namespace {

TEST(OutputShape, MatchesTheReference) {
  Random random(0);
  for (int round = 0; round < 500; ++round) {
    poolrt_desc desc = randomProblem(random, POOLRT_AVG);
    int64_t output[3] = {};
    ASSERT_EQ(poolrt_output_shape(&desc, output), POOLRT_OK);
    for (int axis = 0; axis < 3; ++axis)
      ASSERT_EQ(output[axis], Reference(desc).outputSize(axis));
  }
}

/// Each test changes a valid call.
class Call : public testing::Test {
protected:
  void expect(poolrt_status status, const std::string &message) {
    EXPECT_EQ(poolrt_backward_f32(&desc, dy, x, indices, dx.data()), status)
        << message;
    EXPECT_EQ(poolrt_last_error(), message);
    EXPECT_EQ(dx, junk);
  }

  /// Expects a refusal while `field` holds `value`.
  void expect(int64_t &field, int64_t value, const std::string &message,
              poolrt_status status = POOLRT_INVALID_ARGUMENT) {
    std::swap(field, value);
    expect(status, message);
    field = value;
  }

  poolrt_desc desc =
      describe(POOLRT_MAX, POOLRT_BLOCKED, 8, {{4, 2, 2}, {4, 2, 2}});
  const std::vector<float> junk = std::vector<float>(128, 7);
  const std::vector<int64_t> zeros = std::vector<int64_t>(32);
  std::vector<float> dx = junk;
  const float *dy = junk.data(), *x = junk.data();
  const void *indices = zeros.data();
};

TEST_F(Call, FieldsOutOfRange) {
  expect(desc.struct_size, 8, "struct_size is 8, expected 288 to 4096");
  expect(desc.kind, 4, "kind is 4, expected 0 to 3");
  expect(desc.layout, -1, "layout is -1, expected 0 to 2");
  expect(desc.rank, 4, "rank is 4, expected 2 to 3");
  expect(desc.batch, -1, "batch is -1, expected 0 to 72057594037927936");
  expect(desc.block, 0, "block is 0, expected 1 to 72057594037927936");
  expect(desc.size_rule, 6, "size_rule is 6, expected 0 to 5");
  expect(desc.nan_mode, 2, "nan_mode is 2, expected 0 to 1");
  expect(desc.task_bytes, -1,
         "task_bytes is -1, expected 0 to 9223372036854775807");
}

TEST_F(Call, BadGeometry) {
  expect(desc.input[1], 0, "input[1] is 0, expected 1 to 1073741824");
  expect(desc.kernel[0], 0, "kernel[0] is 0, expected 1 to 16777216");
  expect(desc.strides[1], 0, "strides[1] is 0, expected 1 to 16777216");
  expect(desc.dilations[0], 0, "dilations[0] is 0, expected 1 to 16777216");
  expect(desc.pad_begin[0], -1, "pad_begin[0] is -1, expected 0 to 16777216");
  expect(desc.pad_end[1], -1, "pad_end[1] is -1, expected 0 to 16777216");
  expect(desc.output[1], 3, "output[1] is 3, expected 2");
  expect(desc.kernel[1], 5,
         "a window of span 5 does not fit input[1] = 4 with its pads");
  expect(desc.size_rule, POOLRT_ADAPTIVE,
         "output[0] is 0, expected 1 to 1073741824");
}

TEST_F(Call, BadDivisorOrExponent) {
  desc.kind = POOLRT_LP;
  expect(desc.divisor_mode, 5, "divisor_mode is 5, expected 0 to 4");
  desc.divisor_mode = POOLRT_DIVISOR_FIXED;
  expect(desc.divisor, 0, "divisor is 0, expected non-zero");
  expect(desc.divisor, -2, "divisor is -2, expected 1 to 2147483647");
  desc.p = NAN;
  expect(POOLRT_INVALID_ARGUMENT, "p is nan, expected a finite number above 0");
}

TEST_F(Call, BadIndexFormat) {
  expect(desc.index_encoding, 3, "index_encoding is 3, expected 0 to 2");
  expect(desc.index_bytes, 1, "index_bytes is 1, expected 4 or 8");
  desc.index_encoding = POOLRT_INDEX_WINDOW;
  expect(desc.index_bytes, 8, "index_bytes is 8, expected 1 or 4");
  desc.output[0] = desc.output[1] = 2;
  expect(desc.size_rule, POOLRT_ADAPTIVE,
         "adaptive pooling has no window index encoding");
  desc.index_bytes = 1;
  desc.size_rule = POOLRT_SAME_UPPER;
  expect(desc.kernel[0], 128,
         "a window with 1-byte indices has more than 255 elements",
         POOLRT_TOO_LARGE);
  desc.index_encoding = POOLRT_INDEX_TENSOR;
  desc.index_bytes = 4;
  expect(
      desc.batch, 1 << 25,
      "an input with 4-byte tensor indices has more than 2147483648 elements",
      POOLRT_TOO_LARGE);
}

TEST_F(Call, SizesPastTheLimits) {
  desc.size_rule = POOLRT_SAME_UPPER;
  expect(desc.batch, int64_t(1) << 55,
         "the input has more than 72057594037927936 elements",
         POOLRT_TOO_LARGE);
  expect(desc.input[0], 1 << 30,
         "an input plane has more than 1073741824 elements", POOLRT_TOO_LARGE);
  desc.kernel[0] = 1 << 24;
  expect(desc.kernel[1], 65, "a window has more than 1073741824 elements",
         POOLRT_TOO_LARGE);
  expect(desc.dilations[0], 65,
         "the window's span[0] is 1090518976, expected 1 to 1073741824",
         POOLRT_TOO_LARGE);
}

TEST_F(Call, NullOrOverlappingBuffers) {
  EXPECT_EQ(poolrt_backward_f32(nullptr, dy, x, indices, dx.data()),
            POOLRT_NULL_POINTER);
  EXPECT_EQ(poolrt_backward_f32(&desc, dy, x, indices, nullptr),
            POOLRT_NULL_POINTER);
  EXPECT_EQ(poolrt_output_shape(&desc, nullptr), POOLRT_NULL_POINTER);
  indices = &dx.back();
  expect(POOLRT_INVALID_ARGUMENT, "dx overlaps indices");
  indices = x = nullptr;
  expect(POOLRT_NULL_POINTER, "x and indices are both null");
  expect(desc.kind, POOLRT_LP, "x is null", POOLRT_NULL_POINTER);
  dy = nullptr;
  expect(POOLRT_NULL_POINTER, "dy is null");
}

TEST_F(Call, EmptyTensorsNeedNoBuffers) {
  desc.channels = 0;
  for (desc.layout = 0; desc.layout <= POOLRT_BLOCKED; ++desc.layout)
    EXPECT_EQ(poolrt_backward_f32(&desc, nullptr, nullptr, nullptr, nullptr),
              POOLRT_OK);
}

TEST_F(Call, NewerDescriptorWorksUnlessItUsesNewFields) {
  struct {
    poolrt_desc known;
    int64_t added;
  } newer{desc, 0};
  newer.known.struct_size = sizeof newer;
  int64_t output[2];
  EXPECT_EQ(poolrt_output_shape(&newer.known, output), POOLRT_OK);
  newer.added = 1;
  EXPECT_EQ(poolrt_output_shape(&newer.known, output), POOLRT_INVALID_ARGUMENT);
}

TEST_F(Call, MessagesBelongToTheirThread) {
  expect(desc.rank, 1, "rank is 1, expected 2 to 3");
  std::thread([] { EXPECT_STREQ(poolrt_last_error(), ""); }).join();
}

/// Whatever is accepted has a sound shape; under UBSan, nothing overflows.
TEST(OutputShape, ExtremeFields) {
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    poolrt_desc desc = randomProblem(random, POOLRT_AVG);
    for (int changes = 0; changes < 3; ++changes) {
      int64_t axis = random.between(0, 2);
      *random.pick({&desc.batch, &desc.channels, &desc.block, &desc.input[axis],
                    &desc.output[axis], &desc.kernel[axis], &desc.strides[axis],
                    &desc.dilations[axis], &desc.pad_begin[axis],
                    &desc.pad_end[axis]}) =
          random.pick<int64_t>(
              {INT64_MIN, 0, 1 << 24, 1 << 30, int64_t(1) << 56, INT64_MAX});
    }
    int64_t output[3] = {};
    bool accepted = poolrt_output_shape(&desc, output) == POOLRT_OK;
    ASSERT_EQ(accepted, output[0] >= 1 && output[0] <= 1 << 30);
  }
}

} // namespace
