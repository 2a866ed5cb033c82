//===- Sweep.cpp - A tiled, threaded reduction over whole tensors ---------===//

#include "Sweep.h"

#include "Parallel.h"
#include "System/System.h"

#include <new>

using namespace poolir;
using namespace poolir::rt;

constexpr int64_t kMaxPackedPlanes = 64;
/// Channels are cut no finer than this, which keeps prefetching effective.
constexpr int64_t kLeastChannels = 64;
/// A tile is at least this many times as long as the overlap with the next.
constexpr int64_t kLeastHalos = 4;
/// A lookup repeats all of its work there.
constexpr int64_t kLeastLookupHalos = 12;
/// It also starts anew in each row, so it keeps this many elements of one.
constexpr int64_t kLeastLookupRow = 512;

/// How many floats the CPU's widest vectors hold.
static int countLanes() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return kWidestLanes;
  if (__builtin_cpu_supports("avx2"))
    return kMaxLanes;
#endif
  return kLeastLanes;
}

/// Small planes are packed many at a time, to share the cost of the loops;
/// large ones few, to keep down the number of streams through memory.
static int64_t planesToPack(const Problem &problem, int64_t budget) {
  int64_t fitting = budget / (problem.inputPlane() * problem.inner);
  int64_t planes = kMaxLanes;
  while (planes < minOf(fitting, kMaxPackedPlanes))
    planes *= 2;
  return minOf(planes, problem.outer);
}

Sweep::Split::Split(int64_t total, int64_t size, int64_t leastPiece)
    : total(total), size(minOf(size, total)),
      pieces(maxOf(total - leastPiece, 0) / size + 1) {}

/// The fewest targets along `axis` that keep a tile's repeated work small.
static int64_t leastExtent(const Plan &plan, int axis) {
  const Problem &problem = *plan.problem;
  if (problem.desc.task_bytes != 0)
    return 1;
  if (plan.looksUp) {
    const Window &window = problem.axes[axis].window;
    // Windows that do not overlap are still cut if padding moves their ends.
    int64_t halo = maxOf((window.span() - 1) / window.stride * window.stride,
                         window.padBegin % window.stride);
    return maxOf(kLeastLookupHalos * halo, 1);
  }
  const AxisMap &map = plan.maps[axis];
  int64_t halo = (map.maxCount - 1) * map.step * map.targets / map.sources;
  bool repeatsWork =
      plan.packed || plan.separable || plan.scatter || plan.alongRows;
  return repeatsWork ? maxOf(kLeastHalos * halo, 1) : 1;
}

/// Halves the tile until it fits a task: first its channels, if neighbouring
/// tiles would repeat work, then its axes from the outermost.
void Sweep::chooseTiles() {
  const Problem &problem = *plan.problem;
  int64_t budget = taskBytes(problem) / int64_t(sizeof(float));
  int64_t planes = plan.packed ? planesToPack(problem, budget) : 1;
  int64_t channels = problem.inner;
  int64_t extents[kAxes], least[kAxes];
  bool overlaps = false;
  for (int axis = 0; axis < kAxes; ++axis) {
    extents[axis] = plan.maps[axis].targets;
    least[axis] = leastExtent(plan, axis);
    overlaps |= least[axis] > 1;
  }
  // Each phase of a row fills the narrowest vector.
  int64_t leastColumns = plan.alongRows ? 4 * kMaxRowStride : 1;
  least[kAxes - 1] = maxOf(least[kAxes - 1], leastColumns);
  if (plan.looksUp && problem.desc.task_bytes == 0)
    least[kAxes - 1] = maxOf(least[kAxes - 1], kLeastLookupRow / problem.inner);
  auto elements = [&] {
    int64_t targets = 1, sources = 1;
    for (int axis = 0; axis < kAxes; ++axis) {
      const AxisMap &map = plan.maps[axis];
      targets *= extents[axis];
      sources *= ceilDiv(extents[axis] * map.sources, map.targets);
    }
    return planes * channels * maxOf(targets, sources);
  };
  auto halveChannels = [&] {
    while (elements() > budget && channels >= 2 * kLeastChannels)
      channels = ceilDiv(channels, 2 * kLeastChannels) * kLeastChannels;
  };

  if (overlaps)
    halveChannels();
  for (int axis = 0; axis < kAxes; ++axis) {
    // A lookup repeats each window that a cut goes through.
    int64_t unit = plan.looksUp ? problem.axes[axis].window.stride : 1;
    // Shorter rows let more planes share the places of their windows.
    bool sharesRows = plan.looksUp && axis == kAxes - 1 && problem.inner == 1;
    int64_t longest = sharesRows ? 2 * kLeastLookupRow : INT64_MAX;
    while ((elements() > budget || extents[axis] > longest) &&
           extents[axis] >= 2 * maxOf(least[axis], unit))
      extents[axis] = ceilDiv(extents[axis], 2 * unit) * unit;
    spatial[axis] = {plan.maps[axis].targets, extents[axis],
                     axis == kAxes - 1 ? leastColumns : 1};
  }
  halveChannels();
  if (!plan.packed)
    planes = maxOf(budget / elements(), 1);

  outer = {problem.outer, planes, plan.packed ? kMaxLanes : 1};
  inner = {problem.inner, channels, kMaxLanes};
  tiles = outer.pieces * inner.pieces;
  for (const Split &split : spatial)
    tiles *= split.pieces;
}

Tile Sweep::tileAt(int64_t index) const {
  auto next = [&](const Split &split) {
    return split.piece(std::exchange(index, index / split.pieces) %
                       split.pieces);
  };
  Tile tile{};
  for (int axis = kAxes - 1; axis >= 0; --axis)
    tile.box[axis] = next(spatial[axis]);
  tile.inner = next(inner);
  tile.outer = next(outer);
  return tile;
}

poolrt_status Sweep::allocateScratch() {
  auto widestSources = [&](int axis) {
    int64_t widest = 0;
    for (int64_t i = 0; i < spatial[axis].pieces; ++i)
      widest =
          maxOf(widest, sourcesOf(plan, axis, spatial[axis].piece(i)).size());
    return widest;
  };
  // Sizes are multiplied as doubles, which cannot overflow, then capped at one
  // that no allocation can have. They are whole cache lines.
  auto toWords = [](double count) {
    return ceilDiv(int64_t(std::min(count, 0x1p48)), 16) * 16;
  };
  auto lanes = double(inner.largest() * (plan.packed ? outer.largest() : 1));
  double volume = plan.packed || plan.separable ? lanes : 0;
  for (int axis = 0; axis < kAxes && volume > 0; ++axis) {
    // The first pass reduces the last axis; only packing holds its sources.
    bool holdsSources = plan.packed || axis < kAxes - 1;
    volume *= double(
        maxOf(spatial[axis].largest(), holdsSources ? widestSources(axis) : 0));
  }
  if (plan.alongRows) {
    volume = double(outer.largest());
    for (int axis = 0; axis < kAxes; ++axis) {
      const Window &window = plan.problem->axes[axis].window;
      volume *= double(
          ceilDiv(spatial[axis].largest() + window.span() - 1, window.stride));
    }
    volume += kWidestLanes;
  }
  int64_t stageWords = toWords(volume);
  int64_t scatterWords =
      plan.scatter
          ? toWords(kScatterArrays *
                    (lanes * double(widestSources(kAxes - 1)) + kWidestLanes))
          : 0;
  bool hasKeys = plan.reduction != Reduction::Sum;
  int64_t slotWords = (hasKeys ? 4 : 2) * stageWords + scatterWords;
  // A gather lists a target's links on the first axis, on two, and on all.
  double linkCount = 0, product = 1;
  for (const AxisMap &map : plan.maps) {
    auto count = double(map.maxCount);
    product = plan.separable ? std::max(product, count) : product * count;
    linkCount += product;
  }
  // Rows are linked to the windows that do not exist too.
  if (plan.alongRows)
    linkCount = kAxes * double(plan.problem->windowTaps());
  int64_t slotLinks = plan.scatter || plan.looksUp ? 0 : toWords(linkCount);
  // A lookup places the windows of each axis, and those of one stretch.
  double placeCount = 0, stretch = lanes;
  for (int axis = 0; axis < kAxes && plan.looksUp; ++axis) {
    auto windows = double(widestSources(axis));
    placeCount += windows;
    stretch *= windows;
  }
  stretch = std::min(stretch, kLongStretch * placeCount);
  int64_t slotPlaces = toWords(placeCount + stretch);

  slotCount = minOf(tiles, poolrt_get_num_threads());
  POOLRT_TRY(slots.allocate(slotCount));
  POOLRT_TRY(words.allocate(slotCount * slotWords));
  POOLRT_TRY(links.allocate(slotCount * slotLinks));
  if (plan.looksUp)
    POOLRT_TRY(places.allocate(slotCount * slotPlaces));
  int32_t *next = words.data();
  auto take = [&](int64_t count) { return std::exchange(next, next + count); };
  for (int64_t i = 0; i < slotCount; ++i) {
    Scratch &scratch = (new (&slots[i]) Slot)->scratch;
    for (Target &stage : scratch.stages)
      stage = {reinterpret_cast<float *>(take(stageWords)),
               hasKeys ? take(stageWords) : nullptr};
    scratch.scatter = take(scatterWords);
    scratch.links = &links[i * slotLinks];
    scratch.places = places.data() + i * slotPlaces;
  }
  return POOLRT_OK;
}

poolrt_status Sweep::prepare(const Problem &problem, Direction direction,
                             Reduction reduction, Labels labels) {
  plan.problem = &problem;
  plan.reduction = reduction;
  plan.labels = labels;
  plan.looksUp = suitsLookup(plan, countLanes());
  if (plan.looksUp) {
    for (int axis = 0; axis < kAxes; ++axis) {
      plan.maps[axis].sources = problem.axes[axis].output;
      plan.maps[axis].targets = problem.axes[axis].input;
    }
  } else {
    for (int axis = 0; axis < kAxes; ++axis)
      POOLRT_TRY(tables[axis].build(problem, axis, direction, labels,
                                    plan.maps[axis]));
    chooseStrategy(plan, direction);
  }
  chooseTiles();
  return allocateScratch();
}

[[maybe_unused]] static bool fillsWidestVectors(const Plan &plan) {
  const Problem &problem = *plan.problem;
  int64_t pixels = plan.scatter ? plan.maps[kAxes - 1].sources : 1;
  // Sums of packed planes are mostly transposition, which is no faster there.
  if (plan.packed && plan.reduction == Reduction::Route)
    pixels = problem.outer;
  return plan.alongRows || plan.fills || problem.inner * pixels >= kWidestLanes;
}

static TileKernel *kernelFor([[maybe_unused]] const Plan &plan) {
#ifdef __x86_64__
  // Only the baseline has the lookup, which needs no vectors.
  int lanes = plan.looksUp ? kLeastLanes : countLanes();
  if (lanes == kWidestLanes && fillsWidestVectors(plan))
    return runTileAvx512;
  if (lanes >= kMaxLanes)
    return runTileAvx2;
#endif
  return runTileBaseline;
}

void Sweep::run(const Source &source, const Target &target) {
  TileKernel *kernel = kernelFor(plan);
  parallelFor(tiles, [&](int64_t begin, int64_t end) {
    // Each thread tends to get the same slot again. Only a host's executor
    // with more threads than poolrt_get_num_threads can find all taken.
    int64_t slot = begin / ceilDiv(tiles, slotCount);
    while (slots[slot].taken.exchange(true, std::memory_order_acquire))
      if (++slot == slotCount) {
        slot = 0;
        sys::yield();
      }
    for (int64_t index = begin; index < end; ++index)
      kernel(plan, source, target, tileAt(index), slots[slot].scratch);
    slots[slot].taken.store(false, std::memory_order_release);
  });
}
