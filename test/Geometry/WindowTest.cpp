//===- WindowTest.cpp - Window arithmetic against brute force -------------===//

#include "poolir/Geometry/Window.h"

#include <cmath>
#include <gtest/gtest.h>
#include <vector>

using namespace poolir;

namespace {

using Numbers = std::vector<int64_t>;

/// The numbers in [0, count) for which `holds` is true.
template <typename Predicate>
Numbers those(int64_t count, Predicate holds) {
  Numbers found;
  for (int64_t i = 0; i < count; ++i)
    if (holds(i))
      found.push_back(i);
  return found;
}

Numbers members(const Interval<int64_t> &interval) {
  EXPECT_GE(interval.begin, 0);
  EXPECT_GE(interval.size(), 0);
  return those(interval.end, [&](int64_t i) { return i >= interval.begin; });
}

/// Calls `check(window, input)` for every small window, up to the first
/// failure.
template <typename Check>
void forAll(std::initializer_list<SizeRule> rules, Check check) {
  for (SizeRule rule : rules)
    for (int64_t kernel : {1, 2, 3, 5})
      for (int64_t stride : {1, 2, 3, 4})
        for (int64_t dilation : {1, 2, 3})
          for (int64_t begin : {0, 1, 2, 6})
            for (int64_t end : {0, 1, 2, 6})
              for (int64_t input = 1; input <= 12; ++input) {
                check(Window{kernel, stride, dilation, begin, end, rule},
                      input);
                ASSERT_FALSE(testing::Test::HasFailure())
                    << "rule " << int(rule) << ", kernel " << kernel
                    << ", stride " << stride << ", dilation " << dilation
                    << ", pads " << begin << " and " << end << ", input "
                    << input;
              }
}

/// Calls `check(window, input, output, pad)` wherever a window fits.
template <typename Check>
void forAllThatFit(Check check) {
  forAll({SizeRule::Floor, SizeRule::Ceil, SizeRule::CeilKeep,
          SizeRule::SameUpper, SizeRule::SameLower},
         [&](const Window &window, int64_t input) {
           if (int64_t output = window.outputSize(input); output >= 1)
             check(window, input, output, window.resolvedPadBegin(input));
         });
}

int64_t lastTap(const Window &window, int64_t start) {
  return start + (window.kernel - 1) * window.dilation;
}

TEST(Geometry, DivisionRoundsBothWays) {
  for (int64_t value = -20; value <= 20; ++value)
    for (int64_t divisor = 1; divisor <= 7; ++divisor) {
      double exact = double(value) / double(divisor);
      EXPECT_EQ(floorDiv(value, divisor), std::floor(exact));
      EXPECT_EQ(ceilDiv(value, divisor), std::ceil(exact));
    }
}

TEST(Geometry, G2OutputSize) {
  forAll({SizeRule::Floor, SizeRule::Ceil, SizeRule::CeilKeep},
         [](const Window &window, int64_t input) {
           // Rounding up admits a window that overhangs by less than a stride.
           int64_t overhang =
               window.rule == SizeRule::Floor ? 0 : window.stride - 1;
           int64_t count = 0, start = -window.padBegin;
           for (; lastTap(window, start) < input + window.padEnd + overhang;
                ++count)
             start += window.stride;
           if (window.rule == SizeRule::Ceil && start - window.stride >= input)
             --count;
           EXPECT_EQ(maxOf(window.outputSize(input), 0), count);
           EXPECT_EQ(window.resolvedPadBegin(input), window.padBegin);
           EXPECT_EQ(window.resolvedPadEnd(input), window.padEnd) << "G3";
         });
}

TEST(Geometry, G4SamePadsAreTheLeastThatFit) {
  forAll({SizeRule::SameUpper, SizeRule::SameLower},
         [](const Window &window, int64_t input) {
           Numbers starts =
               those(input, [&](int64_t i) { return i % window.stride == 0; });
           int64_t pads[2] = {0, 0};
           int side = window.rule == SizeRule::SameUpper ? 1 : 0;
           for (; lastTap(window, starts.back()) >= input + pads[0] + pads[1];
                side ^= 1)
             ++pads[side];
           EXPECT_EQ(window.outputSize(input), int64_t(starts.size()));
           EXPECT_EQ(window.resolvedPadBegin(input), pads[0]);
           EXPECT_EQ(window.resolvedPadEnd(input), pads[1]);
         });
}

TEST(Geometry, G1ValidAndPaddingTaps) {
  forAllThatFit([](const Window &window, int64_t input, int64_t output,
                   int64_t pad) {
    Interval<int64_t> valid{0, input},
        padded{-pad, input + window.resolvedPadEnd(input)};
    for (Interval<int64_t> bounds : {valid, padded})
      for (int64_t o = 0, start = -pad; o < output; ++o, start += window.stride)
        EXPECT_EQ(members(window.tapsWithin(start, bounds)),
                  those(window.kernel, [&](int64_t tap) {
                    int64_t at = start + tap * window.dilation;
                    return at >= bounds.begin && at < bounds.end;
                  }));
  });
}

TEST(Geometry, Interior) {
  forAllThatFit(
      [](const Window &window, int64_t input, int64_t output, int64_t pad) {
        Interval<int64_t> interior = window.interior(input, output, pad);
        EXPECT_LE(interior.end, output);
        EXPECT_EQ(members(interior), those(output, [&](int64_t o) {
                    int64_t start = o * window.stride - pad;
                    return start >= 0 && lastTap(window, start) < input;
                  }));
      });
}

TEST(Geometry, Covering) {
  forAllThatFit(
      [](const Window &window, int64_t input, int64_t output, int64_t pad) {
        for (int64_t at = 0; at < input; ++at)
          EXPECT_EQ(members(window.covering(at, output, pad)),
                    those(output, [&](int64_t o) {
                      int64_t start = o * window.stride - pad;
                      return start <= at && at <= lastTap(window, start);
                    }));
      });
}

TEST(Geometry, G6AdaptiveWindowsAreCellsThatOverlap) {
  // The relation is symmetric, so swapping the sizes inverts it.
  for (int64_t input = 1; input <= 20; ++input)
    for (int64_t output = 1; output <= 20; ++output)
      for (int64_t o = 0; o < output; ++o)
        ASSERT_EQ(members(adaptiveWindow(o, input, output)),
                  those(input,
                        [&](int64_t i) {
                          return i * output < (o + 1) * input &&
                                 o * input < (i + 1) * output;
                        }))
            << o << " of " << output << " from " << input;
}

TEST(Geometry, ExactAtTheLimits) {
  constexpr int64_t kMost = kMaxWindowParameter;
  Window window{kMost, 1, 64, kMost, kMost, SizeRule::Ceil};
  EXPECT_EQ(window.span(), kMaxExtent - 63);
  EXPECT_EQ(window.outputSize(kMaxExtent), 2 * kMost + 64);
  EXPECT_EQ(adaptiveWindow(kMaxExtent - 1, kMaxExtent, kMaxExtent).end,
            kMaxExtent);
}

} // namespace
