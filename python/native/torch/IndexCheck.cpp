//===- IndexCheck.cpp - Whether indices lie in their windows --------------===//
//
// An index is a tap if it is the window's first valid tap plus, for each axis,
// fewer steps than the window has valid taps there. Dividing by each step in
// turn finds those numbers. The quotients are estimated in floats, and a wrong
// estimate can only make the check fail.
//
// The windows are described for a block of neighbouring indices at a time, and
// that description serves every plane.
//
//===----------------------------------------------------------------------===//

#include "IndexCheck.h"
#include "LibTorch.h"
#include "poolir/Geometry/Window.h"
#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <cstring>

using namespace poolir;
using namespace poolir::libtorch;

// The vectors pass only between inlined functions.
#pragma GCC diagnostic ignored "-Wpsabi"
#ifdef __x86_64__
#define FOR_EACH_CPU [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define FOR_EACH_CPU
#endif

constexpr int64_t kLanes = 16;
/// The indices in a block. Their description stays in the first cache.
constexpr int64_t kBlock = 1024;
/// Fewer indices do not repay waking the threads.
constexpr int64_t kParallelFrom = 1 << 15;

namespace {
template <typename Element>
using Vector [[gnu::vector_size(kLanes * sizeof(Element))]] = Element;
using Words = Vector<uint32_t>;

/// The valid taps of the windows along an axis.
struct AxisTaps {
  /// The distance between taps, and the offset of each window's first one, as
  /// indices count them.
  uint32_t step;
  int64_t size;
  /// Both have room for a vector past `size`.
  std::vector<uint32_t> first, count;
};

/// The same for each index of a block, with room for a vector past its end.
struct Block {
  uint32_t first[kBlock + kLanes], count[3][kBlock + kLanes];
};

struct Scan {
  const int64_t *indices;
  llvm::SmallVector<AxisTaps, 3> axes;
  int64_t size, channels;
  /// The windows repeat after this many indices, which is whole planes.
  int64_t period;
  /// Each task takes a share of the pairs of a block and a period.
  int64_t tasks;
  std::atomic<bool> hasFailed{false};
};
} // namespace

/// Each window is listed `repeats` times in a row.
static AxisTaps findTaps(const IndexCheck::Axis &axis, int64_t stride,
                         int64_t repeats) {
  Window window{axis.kernel, axis.stride, axis.dilation};
  int64_t size = axis.outputs * repeats;
  // A step that is longer than the axis is never taken.
  AxisTaps taps{uint32_t(std::min(axis.dilation, axis.inputs) * stride), size,
                std::vector<uint32_t>(size + kLanes),
                std::vector<uint32_t>(size + kLanes)};
  for (int64_t output = 0, at = 0; output < axis.outputs; ++output) {
    int64_t start = output * axis.stride - axis.padding;
    Interval<int64_t> valid{0, axis.kernel};
    if (axis.kernel == 0)
      valid = adaptiveWindow(output, axis.inputs, axis.outputs);
    else if (start < 0 || start + window.span() > axis.inputs)
      valid = window.tapsWithin(start, {0, axis.inputs});
    for (int64_t end = at + repeats; at < end; ++at) {
      taps.first[at] = (start + valid.begin * axis.dilation) * stride;
      taps.count[at] = valid.size();
    }
  }
  return taps;
}

template <typename Element>
[[gnu::always_inline]] static inline Vector<Element> load(const Element *from) {
  Vector<Element> lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

[[gnu::always_inline]] static inline void store(const Words &lanes,
                                                uint32_t *to) {
  std::memcpy(to, &lanes, sizeof lanes);
}

/// The bits that any lane has.
template <typename Lanes>
[[gnu::always_inline]] static inline auto unite(const Lanes &lanes) {
#if __has_builtin(__builtin_reduce_or)
  return __builtin_reduce_or(lanes);
#else
  auto bits = lanes[0];
  for (int64_t lane = 1; lane < kLanes; ++lane)
    bits |= lanes[lane];
  return bits;
#endif
}

/// Describes `size` indices from `begin` on, in runs. A run is the channels of
/// one window or, without channels, a row of windows.
[[gnu::always_inline]] static inline void
describe(const Scan &scan, int64_t begin, int64_t size, Block &block) {
  size_t last = scan.axes.size() - 1;
  const AxisTaps &row = scan.axes[last];
  bool isRow = scan.channels == 1;
  size_t fixedAxes = isRow ? last : last + 1;
  int64_t run = isRow ? row.size : scan.channels;
  int64_t at[3], position = begin / run;
  for (size_t axis = fixedAxes; axis-- > 0;) {
    at[axis] = position % scan.axes[axis].size;
    position /= scan.axes[axis].size;
  }
  for (int64_t start = -(begin % run); start < size; start += run) {
    int64_t from = maxOf(start, 0), to = minOf(size, start + run);
    Words first{};
    for (size_t axis = 0; axis < fixedAxes; ++axis) {
      first += scan.axes[axis].first[at[axis]];
      Words count = Words{} + scan.axes[axis].count[at[axis]];
      for (int64_t item = from; item < to; item += kLanes)
        store(count, block.count[axis] + item);
    }
    for (int64_t item = from; item < to; item += kLanes) {
      store(isRow ? first + load(&row.first[item - start]) : first,
            block.first + item);
      if (isRow)
        store(load(&row.count[item - start]), block.count[last] + item);
    }
    for (size_t axis = fixedAxes; axis-- > 0;) {
      if (++at[axis] < scan.axes[axis].size)
        break;
      at[axis] = 0;
    }
  }
}

/// Checks `size` indices, at least a vector's worth, against their windows.
template <size_t Rank, bool IsLastDilated>
[[gnu::always_inline]] static inline bool
areTaps(const Scan &scan, const Block &block, const int64_t *indices,
        int64_t size) {
  uint32_t steps[Rank];
  float inverses[Rank];
  for (size_t axis = 0; axis < Rank; ++axis) {
    steps[axis] = scan.axes[axis].step;
    inverses[axis] = 1.0F / static_cast<float>(steps[axis]);
  }
  Vector<int64_t> allBits{};
  Words excess{};
  for (int64_t next = 0; next < size; next += kLanes) {
    int64_t at = std::min(next, size - kLanes);
    Vector<int64_t> index = load(indices + at);
    allBits |= index;
    Words rest = __builtin_convertvector(index, Words) - load(block.first + at);
#pragma unroll
    for (size_t axis = 0; axis < Rank; ++axis) {
      Words taken = rest;
      if (axis + 1 < Rank || IsLastDilated) {
        auto real = __builtin_convertvector(
            Vector<int32_t>(rest & uint32_t(kMaxExtent - 1)), Vector<float>);
        taken = Words(__builtin_convertvector((real + 0.5F) * inverses[axis],
                                              Vector<int32_t>));
      }
      rest -= axis + 1 < Rank || IsLastDilated ? taken * steps[axis] : taken;
      excess |= Words(taken >= load(block.count[axis] + at));
    }
    excess |= rest;
  }
  return unite(excess) == 0 && unite(allBits) >> 31 == 0;
}

FOR_EACH_CPU static bool checkShare(const Scan &scan, int64_t task) {
  int64_t periods = ceilDiv(scan.size, scan.period);
  int64_t blocks = ceilDiv(scan.period, kBlock), pairs = blocks * periods;
  int64_t blockSize = ceilDiv(scan.period, blocks);
  bool isVolume = scan.axes.size() == 3, isDilated = scan.axes.back().step > 1;
  Block block;
  for (int64_t pair = pairs * task / scan.tasks,
               end = pairs * (task + 1) / scan.tasks;
       pair < end;) {
    int64_t begin =
        std::min(pair / periods * blockSize, scan.period - blockSize);
    describe(scan, begin, blockSize, block);
    for (int64_t period = pair % periods; period < periods && pair < end;
         ++period, ++pair) {
      // The last period moves back, so that it ends with the indices.
      const int64_t *indices =
          scan.indices + begin +
          std::min(period * scan.period, scan.size - scan.period);
      if (!(isVolume
                ? (isDilated
                       ? areTaps<3, true>(scan, block, indices, blockSize)
                       : areTaps<3, false>(scan, block, indices, blockSize))
                : (isDilated
                       ? areTaps<2, true>(scan, block, indices, blockSize)
                       : areTaps<2, false>(scan, block, indices, blockSize))))
        return false;
    }
  }
  return true;
}

static void checkShares(int64_t begin, int64_t end, void *data) {
  auto &scan = *static_cast<Scan *>(data);
  for (int64_t task = begin; task < end; ++task)
    if (!checkShare(scan, task))
      scan.hasFailed = true;
}

bool IndexCheck::passes(const int64_t *indices) const {
  // Channels that fill no vector count as more windows in the row.
  int64_t repeats = channels < kLanes ? channels : 1;
  Scan scan{indices, {}, 0, channels / repeats, channels, 1};
  int64_t stride = 1;
  for (const Axis &axis : llvm::reverse(axes)) {
    scan.axes.insert(scan.axes.begin(),
                     findTaps(axis, stride, std::exchange(repeats, 1)));
    stride *= axis.inputs;
    scan.period *= axis.outputs;
  }
  int64_t plane = scan.period;
  scan.size = planes * plane;
  // Less than a vector is checked in a copy that repeats it.
  int64_t repeated[2 * kLanes];
  if (scan.size < kLanes) {
    int64_t size =
        std::exchange(scan.size, scan.size * ceilDiv(kLanes, scan.size));
    for (int64_t at = 0; at < scan.size; ++at)
      repeated[at] = indices[at % size];
    scan.indices = repeated;
  }
  scan.period = std::min(scan.size, plane * ceilDiv(8 * kLanes, plane));
  if (scan.size < kParallelFrom) {
    checkShares(0, 1, &scan);
  } else {
    scan.tasks = getNumThreads();
    parallelFor(scan.tasks, checkShares, &scan);
  }
  return !scan.hasFailed;
}
