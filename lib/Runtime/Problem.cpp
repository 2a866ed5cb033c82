//===- Problem.cpp - A checked descriptor ---------------------------------===//

#include "Problem.h"

#include "Status.h"

#include <cinttypes>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <initializer_list>

using namespace poolir;
using namespace poolir::rt;

/// Leaves room to compute sizes in bytes.
constexpr int64_t kMaxElements = int64_t(1) << 56;
constexpr int64_t kOldestStructSize =
    offsetof(poolrt_desc, task_bytes) + sizeof(int64_t);
constexpr int64_t kMaxStructSize = 4096;

static poolrt_status checkRange(const char *name, int64_t value, int64_t low,
                                int64_t high) {
  if (value >= low && value <= high)
    return POOLRT_OK;
  return fail(POOLRT_INVALID_ARGUMENT,
              "%s is %" PRId64 ", expected %" PRId64 " to %" PRId64, name,
              value, low, high);
}

/// Like checkRange, where `limit` is a limit of the implementation.
static poolrt_status checkSize(const char *name, int64_t value, int64_t low,
                               int64_t limit) {
  poolrt_status status = checkRange(name, value, low, limit);
  return value > limit ? POOLRT_TOO_LARGE : status;
}

static poolrt_status checkEntry(const char *name, int index, int64_t value,
                                int64_t low, int64_t limit) {
  if (value >= low && value <= limit)
    return POOLRT_OK;
  char entry[48];
  std::snprintf(entry, sizeof entry, "%s[%d]", name, index);
  return checkSize(entry, value, low, limit);
}

static poolrt_status checkProduct(const char *name, int64_t limit,
                                  std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (int64_t factor : factors)
    if (__builtin_mul_overflow(product, maxOf(factor, 1), &product) ||
        product > limit)
      return fail(POOLRT_TOO_LARGE, "%s has more than %" PRId64 " elements",
                  name, limit);
  return POOLRT_OK;
}

/// Fields that the caller does not know stay 0, and those that this library
/// does not know must be 0.
static poolrt_status copyDescriptor(const poolrt_desc *from, poolrt_desc &to) {
  if (!from)
    return fail(POOLRT_NULL_POINTER, "desc is null");
  int64_t size = from->struct_size;
  POOLRT_TRY(
      checkRange("struct_size", size, kOldestStructSize, kMaxStructSize));
  const auto *bytes = reinterpret_cast<const char *>(from);
  for (int64_t i = sizeof to; i < size; ++i)
    if (bytes[i] != 0)
      return fail(POOLRT_INVALID_ARGUMENT,
                  "desc sets a field at byte %" PRId64
                  ", which needs a newer libpoolrt",
                  i);
  std::memcpy(&to, from, minOf(size, sizeof to));
  return POOLRT_OK;
}

static poolrt_status checkReduction(const Problem &problem) {
  const poolrt_desc &desc = problem.desc;
  POOLRT_TRY(checkRange("kind", desc.kind, POOLRT_MAX, POOLRT_LP));
  if (problem.selectsTap())
    return checkRange("nan_mode", desc.nan_mode, 0, POOLRT_NAN_IGNORE);
  bool isLp = desc.kind == POOLRT_LP;
  if (isLp && !(desc.p > 0 && std::isfinite(desc.p)))
    return fail(POOLRT_INVALID_ARGUMENT,
                "p is %g, expected a finite number above 0", desc.p);
  if (desc.divisor_mode != POOLRT_DIVISOR_FIXED)
    return checkRange("divisor_mode", desc.divisor_mode, 0,
                      POOLRT_DIVISOR_FIXED);
  if (desc.divisor == 0)
    return fail(POOLRT_INVALID_ARGUMENT, "divisor is 0, expected non-zero");
  return checkRange("divisor", desc.divisor, isLp ? 1 : -INT32_MAX, INT32_MAX);
}

static poolrt_status readLayout(Problem &problem) {
  const poolrt_desc &desc = problem.desc;
  POOLRT_TRY(checkRange("layout", desc.layout, 0, POOLRT_BLOCKED));
  POOLRT_TRY(checkSize("batch", desc.batch, 0, kMaxElements));
  POOLRT_TRY(checkSize("channels", desc.channels, 0, kMaxElements));
  problem.inner = desc.layout == POOLRT_CHANNELS_LAST ? desc.channels : 1;
  if (desc.layout == POOLRT_BLOCKED) {
    POOLRT_TRY(checkSize("block", desc.block, 1, kMaxElements));
    problem.inner = desc.block;
  }
  int64_t groups = ceilDiv(desc.channels, maxOf(problem.inner, 1));
  POOLRT_TRY(checkProduct("the input", kMaxElements, {desc.batch, groups}));
  problem.outer = desc.batch * groups;
  return POOLRT_OK;
}

static poolrt_status readWindow(const poolrt_desc &desc, int i,
                                Window &window) {
  constexpr SizeRule kRules[] = {SizeRule::Floor, SizeRule::Ceil,
                                 SizeRule::CeilKeep, SizeRule::SameUpper,
                                 SizeRule::SameLower};
  window = {desc.kernel[i],    desc.strides[i], desc.dilations[i],
            desc.pad_begin[i], desc.pad_end[i], kRules[desc.size_rule]};
  constexpr int64_t kLimit = kMaxWindowParameter;
  POOLRT_TRY(checkEntry("kernel", i, window.kernel, 1, kLimit));
  POOLRT_TRY(checkEntry("strides", i, window.stride, 1, kLimit));
  POOLRT_TRY(checkEntry("dilations", i, window.dilation, 1, kLimit));
  POOLRT_TRY(checkEntry("the window's span", i, window.span(), 1, kMaxExtent));
  if (!window.isSame()) {
    POOLRT_TRY(checkEntry("pad_begin", i, window.padBegin, 0, kLimit));
    POOLRT_TRY(checkEntry("pad_end", i, window.padEnd, 0, kLimit));
  }
  window.padBegin = window.resolvedPadBegin(desc.input[i]);
  window.padEnd = window.resolvedPadEnd(desc.input[i]);
  return POOLRT_OK;
}

static poolrt_status readAxis(const poolrt_desc &desc, int i, Axis &axis) {
  POOLRT_TRY(checkRange("size_rule", desc.size_rule, 0, POOLRT_ADAPTIVE));
  axis.input = desc.input[i];
  axis.output = desc.output[i];
  axis.adaptive = desc.size_rule == POOLRT_ADAPTIVE;
  POOLRT_TRY(checkEntry("input", i, axis.input, 1, kMaxExtent));
  if (!axis.adaptive) {
    POOLRT_TRY(readWindow(desc, i, axis.window));
    axis.output = axis.window.outputSize(axis.input);
    if (axis.output < 1)
      return fail(POOLRT_INVALID_ARGUMENT,
                  "a window of span %" PRId64
                  " does not fit input[%d] = %" PRId64 " with its pads",
                  axis.window.span(), i, axis.input);
    if (desc.output[i] != 0 && desc.output[i] != axis.output)
      return fail(POOLRT_INVALID_ARGUMENT,
                  "output[%d] is %" PRId64 ", expected %" PRId64, i,
                  desc.output[i], axis.output);
  }
  return checkEntry("output", i, axis.output, 1, kMaxExtent);
}

static poolrt_status checkInputPlane(const Problem &problem) {
  return checkProduct("an input plane", kMaxExtent, {problem.inputPlane()});
}

poolrt_status rt::readDescriptor(const poolrt_desc *from, Problem &problem) {
  POOLRT_TRY(copyDescriptor(from, problem.desc));
  const poolrt_desc &desc = problem.desc;
  POOLRT_TRY(checkReduction(problem));
  POOLRT_TRY(readLayout(problem));
  POOLRT_TRY(checkRange("rank", desc.rank, 2, kAxes));
  POOLRT_TRY(checkRange("task_bytes", desc.task_bytes, 0, INT64_MAX));
  for (int i = 0; i < desc.rank; ++i)
    POOLRT_TRY(readAxis(desc, i, problem.axes[kAxes - desc.rank + i]));

  const auto &[d, h, w] = problem.axes;
  POOLRT_TRY(checkProduct("a window", kMaxExtent,
                          {d.window.kernel, h.window.kernel, w.window.kernel}));
  POOLRT_TRY(
      checkProduct("the input", kMaxElements,
                   {problem.outer, problem.inner, d.input, h.input, w.input}));
  POOLRT_TRY(checkProduct(
      "the output", kMaxElements,
      {problem.outer, problem.inner, d.output, h.output, w.output}));
  return problem.isAdaptive() ? checkInputPlane(problem) : POOLRT_OK;
}

poolrt_status rt::checkIndexFormat(const Problem &problem) {
  const poolrt_desc &desc = problem.desc;
  POOLRT_TRY(checkRange("index_encoding", desc.index_encoding, 0,
                        POOLRT_INDEX_WINDOW));
  bool isWindow = desc.index_encoding == POOLRT_INDEX_WINDOW;
  if (isWindow && problem.isAdaptive())
    return fail(POOLRT_INVALID_ARGUMENT,
                "adaptive pooling has no window index encoding");
  if (desc.index_bytes != 4 && desc.index_bytes != (isWindow ? 1 : 8))
    return fail(POOLRT_INVALID_ARGUMENT,
                "index_bytes is %" PRId64 ", expected %s", desc.index_bytes,
                isWindow ? "1 or 4" : "4 or 8");
  if (desc.index_bytes == 1)
    POOLRT_TRY(checkProduct("a window with 1-byte indices", UINT8_MAX,
                            {problem.windowTaps()}));
  if (desc.index_bytes == 4 && desc.index_encoding == POOLRT_INDEX_TENSOR)
    POOLRT_TRY(checkProduct("an input with 4-byte tensor indices",
                            int64_t(INT32_MAX) + 1, {problem.inputElements()}));
  return checkInputPlane(problem);
}

poolrt_status poolrt_output_shape(const poolrt_desc *desc, int64_t *output) {
  Problem problem;
  POOLRT_TRY(readDescriptor(desc, problem));
  if (!output)
    return fail(POOLRT_NULL_POINTER, "output is null");
  for (int64_t axis = kAxes - problem.desc.rank; axis < kAxes; ++axis)
    *output++ = problem.axes[axis].output;
  return POOLRT_OK;
}
