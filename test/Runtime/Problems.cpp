//===- Problems.cpp - Descriptors for tests -------------------------------===//

#include "Problems.h"

#include "Reference.h"

using namespace poolir;
using namespace poolir::test;

poolrt_desc test::describe(int64_t kind, int64_t layout, int64_t channels,
                           std::initializer_list<AxisSpec> axes) {
  poolrt_desc desc = poolrt_default_desc();
  desc.kind = kind;
  desc.layout = layout;
  desc.batch = 1;
  desc.channels = channels;
  desc.block = 8;
  desc.rank = 0;
  for (const AxisSpec &axis : axes) {
    int64_t i = desc.rank++;
    desc.input[i] = axis.input;
    desc.kernel[i] = axis.kernel;
    desc.strides[i] = axis.stride;
    desc.pad_begin[i] = desc.pad_end[i] = axis.pad;
  }
  return desc;
}

static void drawAxis(Random &random, poolrt_desc &desc, int axis) {
  bool isLong = axis == desc.rank - 1 && random.oneIn(3);
  desc.input[axis] = random.between(1, isLong ? 80 : 10);
  if (desc.size_rule == POOLRT_ADAPTIVE) {
    desc.output[axis] = random.between(1, random.oneIn(2) ? 3 : 14);
    return;
  }
  desc.kernel[axis] = random.between(1, random.oneIn(3) ? 7 : 3);
  desc.strides[axis] = random.pick({1, 1, 1, 2, 2, 2, 3, 4});
  desc.dilations[axis] = random.pick({1, 1, 1, 1, 1, 2, 3, 4});
  desc.pad_begin[axis] = random.pick({0, 0, 1, 1, 2, 5});
  desc.pad_end[axis] = random.pick({0, 0, 1, 1, 2, 5});
}

static poolrt_desc draw(Random &random, int64_t kind) {
  poolrt_desc desc = poolrt_default_desc();
  desc.kind = kind;
  desc.layout = random.between(0, POOLRT_BLOCKED);
  desc.rank = random.pick({2, 2, 3});
  desc.batch = random.pick({1, 1, 2, 3, 9});
  desc.channels =
      random.pick({1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 24, 31, 33, 44, 131});
  desc.block = random.pick({1, 2, 3, 4, 8, 16});
  desc.size_rule = random.between(0, POOLRT_ADAPTIVE);
  for (int axis = 0; axis < desc.rank; ++axis)
    drawAxis(random, desc, axis);
  desc.divisor_mode = random.between(0, POOLRT_DIVISOR_FIXED);
  desc.divisor = random.pick({1, 7, kind == POOLRT_LP ? 2 : -3});
  desc.p = random.pick({0.5, 1.0, 2.0, 2.0, 3.0});
  desc.nan_mode = random.between(0, POOLRT_NAN_IGNORE);
  desc.index_encoding = random.between(0, desc.size_rule == POOLRT_ADAPTIVE
                                              ? POOLRT_INDEX_TENSOR
                                              : POOLRT_INDEX_WINDOW);
  desc.index_bytes = random.pick({4, 8});
  if (desc.index_encoding == POOLRT_INDEX_WINDOW && desc.index_bytes == 8)
    desc.index_bytes = 1;
  return desc;
}

poolrt_desc test::randomProblem(Random &random, int64_t kind) {
  for (;;) {
    poolrt_desc desc = draw(random, kind);
    Reference reference(desc);
    int64_t taps = 1;
    bool fits = true;
    for (int axis = 0; axis < desc.rank; ++axis) {
      taps *= desc.size_rule == POOLRT_ADAPTIVE ? 2 : desc.kernel[axis];
      fits &= reference.outputSize(axis) >= 1;
    }
    if (fits && taps <= 255 && reference.inputElements() <= 12'000 &&
        reference.outputElements() * (taps + 8) <= 60'000)
      return desc;
  }
}
