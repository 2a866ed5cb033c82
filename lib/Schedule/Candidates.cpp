//===- Candidates.cpp - The plans that are worth counting -----------------===//

#include "Schedule/Candidates.h"
#include "Analysis/Applicability.h"
#include "Analysis/KnownRow.h"
#include "Analysis/Limits.h"
#include "Schedule/Steps.h"
#include "Schedule/Tiles.h"

using namespace mlir;

namespace poolir {

static int64_t lanesPerRegister(const Problem &problem,
                                const Machine &machine) {
  return machine.vectorBits / 8 / bytesPerLane(problem);
}

/// A register's lanes, or as many as a few transposed planes fill.
static int64_t usualWidth(const Plan &plan, const Problem &problem,
                          const Machine &machine) {
  int64_t width = lanesPerRegister(problem, machine);
  return plan.planes
             ? std::min<int64_t>(
                   width, llvm::bit_ceil<uint64_t>(plan.planes * problem.inner))
             : width;
}

int64_t mostTransposedPixels(const Plan &plan, const Problem &problem,
                             const Machine &machine) {
  return machine.caches.lastBytes / 4 /
         (problem.inner * plan.planes * bytesOf(problem.element));
}

static int64_t leastPixels(const Problem &problem) {
  int64_t pixels = 0;
  for (ArrayRef<int64_t> sizes : {problem.input, problem.output})
    pixels += llvm::product_of(llvm::map_range(
        sizes, [](int64_t size) { return std::max<int64_t>(size, 1); }));
  return pixels;
}

/// Whether `plan` has planes to fill more than half of a group, and room.
static bool hasPlanesFor(const Plan &plan, const Problem &problem,
                         const Machine &machine) {
  return allowsPlanes(problem, plan.planes) &&
         (problem.hasDynamicPlanes || plan.planes < 2 * problem.leastPlanes) &&
         leastPixels(problem) <= mostTransposedPixels(plan, problem, machine);
}

/// Adds what follows from the choices in `plan`. It is null if they are
/// illegal.
static std::optional<Plan> complete(Plan plan, const Problem &whole,
                                    const Machine &machine) {
  if (plan.planes && !hasPlanesFor(plan, whole, machine))
    return std::nullopt;
  Problem problem = solvedBy(plan, whole);
  if (!isApplicable(problem, plan.strategy, plan.lanes))
    return std::nullopt;
  bool hasHalves = llvm::any_of(
      ArrayRef({problem.element, problem.sourceElement, problem.destElement}),
      [](Type type) { return type.isF16(); });
  plan.nativeMax = machine.hasNativeMax;
  plan.nativeF16 = machine.hasNativeF16 && (hasHalves || problem.hasBodies());
  if (allowsF16Maxima(problem))
    plan.nativeF16Max = machine.hasNativeF16Max;
  if (problem.destElement.isBF16())
    plan.nativeBF16 = machine.hasNativeBF16;
  if (plan.strategy != Strategy::Scalar) {
    plan.nativeFma = machine.hasNativeFma && !problem.spec.selects();
    plan.scalable = machine.hasScalableVectors && allowsScalable(problem) &&
                    !plan.optimistic && plan.strategy != Strategy::Scan &&
                    !plan.planes &&
                    plan.width == lanesPerRegister(problem, machine);
    // Without a mask, few channels take several narrower vectors that overlap.
    plan.masked = machine.hasMasks && plan.lanes == LaneAxis::Channels &&
                  problem.inner < plan.width &&
                  (problem.inner < 0 || !llvm::isPowerOf2_64(problem.inner));
    plan.unrolledSteps = stepsToUnroll(plan, problem);
  }
  plan = withTiles(plan, problem, machine);
  if (failed(verifyPlan(plan, nullptr)) || !isApplicable(whole, plan))
    return std::nullopt;
  return plan;
}

/// The axes along which `strategy` can fill a vector of `width` lanes.
static SmallVector<LaneAxis, 2>
laneAxes(Strategy strategy, const Problem &problem, int64_t width) {
  // A scan and a scatter treat a row as one run of elements. For the others,
  // whole pixels must fill a vector, or three of them for an image's colours.
  bool takesRuns =
      llvm::is_contained({Strategy::Scan, Strategy::Scatter}, strategy);
  if (!allowsPacking(problem) || problem.inner >= width ||
      !(takesRuns || problem.inner == 3 || llvm::isPowerOf2_64(problem.inner)))
    return {LaneAxis::Channels};
  LaneAxis packed =
      strategy == Strategy::Window && problem.direction == Direction::Forward
          ? LaneAxis::Taps
          : LaneAxis::Width;
  // One channel is no vector.
  if (problem.inner == 1 || takesRuns)
    return {packed};
  return {packed, LaneAxis::Channels};
}

/// As many planes as fill a vector with each channel, or as there are. Several
/// channels fill it with fewer, if that repeats fewer planes or saves the
/// cache.
static int64_t usualPlanes(const Problem &problem, const Machine &machine) {
  int64_t width = lanesPerRegister(problem, machine), planes = width;
  if (!problem.hasDynamicPlanes)
    planes = std::min<int64_t>(planes,
                               llvm::bit_ceil<uint64_t>(problem.leastPlanes));
  auto isWasteful = [&] {
    return (!problem.hasDynamicPlanes &&
            groupFor(problem.leastPlanes, planes) < planes) ||
           leastPixels(problem) > machine.caches.secondBytes / 2 / planes /
                                      problem.inner / bytesOf(problem.element);
  };
  while (planes > 2 && planes / 2 * problem.inner >= width && isWasteful())
    planes /= 2;
  return planes;
}

/// Several taps of narrow elements are added up before they are widened, so a
/// load can fill its register.
static Plan withFullLoads(Plan plan, const Problem &problem,
                          const Machine &machine) {
  int64_t full = machine.vectorBits / 8 / bytesOf(problem.sourceElement);
  if (plan.taps > 1)
    for (; plan.width < full; plan.width *= 2)
      plan.unroll = std::max<int64_t>(plan.unroll / 2, 1);
  return plan;
}

SmallVector<Plan, 0> outlines(const Problem &problem, const Machine &machine,
                              std::optional<Strategy> wanted) {
  SmallVector<Plan, 0> plans, oversized;
  auto add = [&](Strategy strategy, LaneAxis lanes, int64_t planes) {
    Plan plan{strategy, lanes, 1, planes};
    if (strategy != Strategy::Scalar) {
      Problem solved = solvedBy(plan, problem);
      if (!isApplicable(solved, strategy, lanes))
        return;
      plan.width = usualWidth(plan, problem, machine);
      plan = withUsualStep(plan, solved, machine);
    }
    SmallVector<Plan, 2> widths = {plan, withFullLoads(plan, problem, machine)};
    widths.erase(llvm::unique(widths), widths.end());
    for (const Plan &each : widths)
      if (std::optional<Plan> whole = complete(each, problem, machine))
        (isOversized(*whole, solvedBy(plan, problem)) ? oversized : plans)
            .push_back(*whole);
  };

  SmallVector<Strategy> strategies = {Strategy::Direct,   Strategy::Registers,
                                      Strategy::Buffered, Strategy::Window,
                                      Strategy::Scatter,  Strategy::Scan};
  if (wanted)
    strategies = {*wanted};
  int64_t width = lanesPerRegister(problem, machine);
  for (Strategy strategy : strategies)
    for (LaneAxis lanes : laneAxes(strategy, problem, width))
      add(strategy, lanes, 0);
  if (plans.empty())
    plans = oversized;
  if (plans.empty())
    add(wanted.value_or(Strategy::Window), LaneAxis::Channels, 0);
  if (plans.empty())
    return oversized.empty() ? outlines(problem, machine) : oversized;

  if (allowsPlanes(problem, width) && problem.inner < width)
    for (Strategy strategy : strategies)
      add(strategy, LaneAxis::Channels, usualPlanes(problem, machine));
  return plans;
}

/// Whether there are elements for vectors twice as long, and no field of the
/// step gives the same code.
static bool fillsLongVectors(const Plan &plan, const Problem &problem) {
  if (plan.lanes == LaneAxis::Channels)
    return likelyInner(problem, plan.width) >= 2 * plan.width &&
           !llvm::is_contained({Strategy::Direct, Strategy::Window},
                               plan.strategy);
  int64_t columns = std::max(problem.input.back(), problem.output.back());
  return plan.strategy != Strategy::Window &&
         (columns < 0 || columns * problem.inner >= 2 * plan.width);
}

SmallVector<Plan, 0> variants(const Plan &plan, const Problem &problem,
                              const Machine &machine) {
  if (plan.strategy == Strategy::Scalar)
    return {};
  SmallVector<Plan, 0> changed =
      otherSteps(plan, solvedBy(plan, problem), machine);
  // Vectors of two registers overlap two long chains of instructions, and halve
  // what short loops spend on themselves.
  int64_t width = usualWidth(plan, problem, machine);
  if (plan.width > width)
    changed.emplace_back(plan).width = width;
  else if (fillsLongVectors(plan, solvedBy(plan, problem)))
    changed.emplace_back(plan).width = 2 * width;
  for (int64_t planes : {plan.planes * 2, plan.planes / 2}) {
    if (planes < 2)
      continue;
    Plan &other = changed.emplace_back(plan);
    other.planes = planes;
    other.width = plan.width / width * usualWidth(other, problem, machine);
  }

  SmallVector<Plan, 0> legal;
  for (const Plan &each : changed)
    if (std::optional<Plan> whole = complete(each, problem, machine);
        whole && *whole != plan && !llvm::is_contained(legal, *whole) &&
        !isOversized(*whole, solvedBy(each, problem)))
      legal.push_back(*whole);
  return legal;
}

} // namespace poolir
