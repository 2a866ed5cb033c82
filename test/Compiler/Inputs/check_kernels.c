// Compares the functions of kernels.mlir with plain loops.

#include "kernels.h"

#include <math.h>
#include <stdio.h>

enum { N = 2, C = 19, H = 21, W = 37, OH = 11, OW = 19 };
enum { INPUTS = N * H * W * C, OUTPUTS = N * OH * OW * C };
static const float kJunk = 12345;
static float x[INPUTS], y[OUTPUTS];

static void spoilOutputs(void) {
  for (int i = 0; i < OUTPUTS; ++i)
    y[i] = kJunk;
}

/// Output `i` of a 3x3 window with stride 2 and pad 1, with `inner` elements
/// in a pixel.
static float expected(int i, int inner, int average) {
  int c = i % inner, ow = i / inner % OW, oh = i / inner / OW % OH;
  int image = i / inner / OW / OH, taps = 0;
  float max = -INFINITY, sum = 0;
  for (int h = 2 * oh - 1; h <= 2 * oh + 1; ++h)
    for (int w = 2 * ow - 1; w <= 2 * ow + 1; ++w) {
      if (h < 0 || h >= H || w < 0 || w >= W)
        continue;
      float tap = x[((image * H + h) * W + w) * inner + c];
      max = fmaxf(max, tap);
      sum += tap;
      ++taps;
    }
  return average ? sum / taps : max;
}

static void report(const char *name, int status, int inner, int average) {
  int right = 0, untouched = 0;
  for (int i = 0; i < OUTPUTS; ++i) {
    right += fabsf(y[i] - expected(i, inner, average)) < 1e-3F;
    untouched += y[i] == kJunk;
  }
  printf("%s: %s, %d right, %d untouched\n", name, status ? "refused" : "ran",
         right, untouched);
  spoilOutputs();
}

int main(void) {
  for (int i = 0; i < INPUTS; ++i)
    x[i] = (float)(i * 7919 % 101 - 80);
  spoilOutputs();
  report("max", max_channels(x, y), C, 0);
  report("avg", avg_planes(x, y, H, W, OH, OW), 1, 1);
  report("wrong size", avg_planes(x, y, H, W, OH, OW - 1), 1, 1);
  return 0;
}
