//===- Steps.cpp - What one step of each strategy may do ------------------===//

#include "Schedule/Steps.h"
#include "Analysis/Applicability.h"
#include "Analysis/KnownRow.h"
#include "Analysis/Limits.h"
#include "Schedule/Tiles.h"

using namespace mlir;

namespace poolir {

/// The rows, columns or vectors that share the overhead of a step.
constexpr int64_t kUsualGroup = 4;
/// The sums that keep the adders busy: two units, with a latency of four.
constexpr int64_t kIndependentSums = 8;

int64_t groupFor(int64_t size, int64_t most) {
  // A last group that moves back may add up to a fifth to the work.
  constexpr int64_t kWasteFraction = 5;
  int64_t group = most;
  while (size > 0 &&
         (ceilDiv(size, group) * group - size) * kWasteFraction > size)
    group /= 2;
  return group;
}

static bool canUnrollDepth(const Plan &plan, const Problem &problem) {
  return problem.spec.spatialRank == 3 && plan.strategy != Strategy::Window &&
         !problem.spec.isAdaptive();
}

/// A group near `usual` in size that covers `size` with the least work.
static int64_t evenGroup(int64_t size, int64_t usual, const Machine &machine) {
  // A group's results take at most half of the registers.
  int64_t most = machine.registers / 2;
  // Among this many groups, one that is partly repeated hardly counts.
  constexpr int64_t kManyGroups = 8;
  usual = std::clamp<int64_t>(usual, 1, most);
  if (size < 1 || size > kManyGroups * usual)
    return usual;
  // The work is steps x (group size + 1), where the 1 is the loop's overhead.
  auto work = [&](int64_t group) { return ceilDiv(size, group) * (group + 1); };
  int64_t best = 1;
  for (int64_t group = 2; group <= std::min(usual * 3 / 2 + usual / 4, most);
       ++group)
    best = work(group) < work(best) ? group : best;
  return best;
}

/// How many windows hold one input along `axis`, if they can share its work.
static int64_t overlap(const Problem &problem, unsigned axis) {
  if (!allowsSharing(problem, axis))
    return 1;
  const Window &window = problem.spec.windows[axis];
  return window.stride % window.dilation
             ? 1
             : ceilDiv(window.span(), window.stride);
}

/// The run of a row in registers that takes the fewest shuffles.
static int64_t bestRun(const Plan &plan, const Problem &problem) {
  std::optional<KnownRow> row = KnownRow::of(problem, plan.width);
  if (!row)
    return 1;
  int64_t pixels = pixelsPerVector(plan.width, problem.inner);
  int64_t inputs = ceilDiv(row->input, pixels),
          outputs = ceilDiv(int64_t(row->windows.size()), pixels);
  // A shuffle takes two vectors, and a reduction follows each pick.
  int64_t pickSteps = std::max(inputs - outputs, outputs) + outputs;
  auto steps = [&](int64_t run) {
    if (!row->allowsRun(run))
      return INT64_MAX;
    int64_t picks = ceilDiv(row->longest(), run);
    if (!row->isIdempotent) {
      int64_t rests = 0;
      for (const KnownRow::Taps &taps : row->windows)
        rests |= taps.valid.size() % run;
      picks = row->longest() / run + llvm::popcount<uint64_t>(rests);
    }
    return 2 * int64_t(llvm::Log2_64(run)) * inputs + picks * pickSteps;
  };
  int64_t best = 1;
  for (int64_t run = 2; run <= row->longest(); run *= 2)
    best = steps(run) < steps(best) ? run : best;
  return best;
}

namespace {
/// What the steps of one plan depend on.
struct Stepper {
  Stepper(const Plan &plan, const Problem &problem, const Machine &machine)
      : problem(problem), machine(machine), last(problem.spec.spatialRank - 1),
        isForward(problem.direction == Direction::Forward),
        packs(plan.lanes != LaneAxis::Channels),
        vectors(ceilDiv(likelyInner(problem, plan.width), plan.width)),
        phases(kShuffleBytes / bytesPerLane(problem)) {}

  /// A group of about `usual` windows along `axis`. For a gradient's rows it is
  /// whole cells, whose pattern of taps is fixed.
  int64_t groupAlong(unsigned axis, int64_t usual) const;
  /// Whether a choice between two taps takes more instructions to mind NaN.
  bool testsForNan() const {
    return problem.indexType || !machine.hasNativeMax;
  }
  bool usesUnroll(Strategy strategy) const;
  /// With several taps in a step, this sizes the tile of channels.
  int64_t unrollWithTaps() const {
    if (problem.indexType)
      return 1;
    return problem.inner < 0 ? 2
                             : int64_t(llvm::bit_ceil<uint64_t>(ceilDiv(
                                   std::min(vectors, machine.tileVectors),
                                   kVectorsPerUnroll)));
  }
  void setForward(Plan &plan) const;
  void setGradient(Plan &plan) const;
  void setLine(Plan &plan) const;

  const Problem &problem;
  const Machine &machine;
  const unsigned last;
  const bool isForward, packs;
  /// The vectors of a pixel's channels, and the lanes that one shuffle serves.
  const int64_t vectors, phases;
};
} // namespace

int64_t Stepper::groupAlong(unsigned axis, int64_t usual) const {
  if (!allowsSharing(problem, axis))
    return 1;
  if (isForward)
    return evenGroup(problem.output[axis], usual, machine);
  int64_t stride = problem.spec.windows[axis].stride,
          size = problem.input[axis];
  int64_t cell = axis == last ? 1 : stride;
  if (stride > kMaxShuffledStride || usual < 2)
    return 1;
  return cell * evenGroup(size > 0 ? ceilDiv(size, stride) : size, usual / cell,
                          machine);
}

/// Whether a step has several vectors to take at once.
bool Stepper::usesUnroll(Strategy strategy) const {
  switch (strategy) {
  case Strategy::Window:
    return packs || vectors > 1;
  case Strategy::Registers:
    return bool(problem.indexType);
  case Strategy::Buffered:
    return isForward || vectors > 1;
  default:
    return vectors > 1;
  }
}

void Stepper::setForward(Plan &plan) const {
  // A group of windows shares most when it is about half as long as they are.
  auto shared = [&](int64_t overlap, int64_t most) {
    return std::min<int64_t>(most, llvm::bit_floor<uint64_t>(overlap / 2 + 1));
  };
  int64_t down = overlap(problem, last - 1),
          across = packs ? 1 : overlap(problem, last);
  if (plan.strategy == Strategy::Direct) {
    // Two by two windows of 3x3 taps fill 16 registers.
    int64_t side = machine.registers / 8;
    if (!outgrowsCaches(problem, machine)) {
      plan.rows = groupAlong(last - 1, shared(down, side));
      plan.columns = groupAlong(last, shared(across - 1, side));
    }
    // Narrow pixels share the loop's own instructions, unless they may have to
    // be streamed one by one.
    if (!(packs || machine.hasStreamingStores))
      plan.columns = std::max(
          plan.columns,
          groupAlong(last, kUsualGroup / std::max<int64_t>(vectors, 1)));
  } else if (plan.strategy == Strategy::Buffered) {
    auto usual = [&](int64_t overlap) {
      return std::max(shared(overlap, 2 * kUsualGroup), kUsualGroup);
    };
    plan.rows = groupAlong(last - 1, usual(down));
    plan.columns = across > 2 ? groupAlong(last, usual(across)) : 1;
    plan.jointRows = packs;
    // A loop over the rows of a window needs several sums to hide their
    // latency.
    if (problem.maxTaps(last - 1) > kMaxUnrolledTaps && !problem.indexType)
      plan.unroll = kIndependentSums / 2;
    if (packs && allowsPhases(problem) && problem.maxTaps(last) > phases)
      plan.phases = phases;
  } else if (plan.strategy == Strategy::Registers) {
    plan.rows = groupAlong(last - 1, shared(2 * down - 2, kUsualGroup));
    plan.run = bestRun(plan, problem);
    // Neighbouring vectors of windows need the same runs.
    plan.unroll = problem.indexType && plan.run > 1 ? kUsualGroup : 1;
  } else {
    // A step with indices has two chains for each vector, and longer ones.
    int64_t sums = problem.indexType ? 2 : kIndependentSums;
    // The taps of whole rows are one run.
    int64_t run = problem.maxTaps(last) == problem.input[last]
                      ? problem.maxTaps()
                      : problem.maxTaps(last);
    plan.unroll =
        packs ? groupFor(std::max<int64_t>(run * problem.inner / plan.width, 1),
                         std::max<int64_t>(sums / 2, 2))
              : groupFor(vectors, sums);
    // Several taps at a time are read in the order of memory, in all channels.
    if (!packs && run >= kUsualGroup * kUsualGroup) {
      plan.taps = kUsualGroup;
      plan.unroll = unrollWithTaps();
    }
  }

  plan.unrolledDepth =
      canUnrollDepth(plan, problem) &&
      problem.maxTaps(0) * problem.maxTaps(1) <= kMaxUnrolledTaps;
  // Watching for NaN costs something for each load, and propagating it
  // something for each choice, so the first pays if values are chosen among
  // many times.
  plan.optimistic =
      allowsOptimism(problem) && testsForNan() &&
      (problem.indexType || (plan.rows > 1 && overlap(problem, last) > 2));
  plan.widened =
      allowsWidening(problem) &&
      llvm::is_contained({Strategy::Window, Strategy::Buffered}, plan.strategy);
}

void Stepper::setGradient(Plan &plan) const {
  bool streams = outgrowsCaches(problem, machine);
  if (plan.strategy == Strategy::Window) {
    plan.unroll = streams ? 1 : groupFor(packs ? -1 : vectors, kUsualGroup);
    return;
  }
  if (streams && !packs)
    return;
  // A max has a different share for each tap, and those soon fill the
  // registers.
  bool isCrowded = problem.spec.selects() || overlap(problem, last - 1) == 1;
  plan.rows = groupAlong(last - 1, kUsualGroup / (isCrowded ? 2 : 1));
}

/// Where windows overlap less than a scan has steps, their taps are read.
void Stepper::setLine(Plan &plan) const {
  const Window &window = problem.spec.windows.back();
  if (allowsSparseScan(problem) && window.kernel <= kScanSteps * window.stride)
    plan.line = ScanLine::Sparse;
}

Plan withUsualStep(Plan plan, const Problem &problem, const Machine &machine) {
  Stepper stepper(plan, problem, machine);
  if (plan.strategy == Strategy::Scan)
    stepper.setLine(plan);
  else if (stepper.isForward)
    stepper.setForward(plan);
  else if (plan.strategy != Strategy::Scatter)
    stepper.setGradient(plan);
  // Smaller groups are better than none of this strategy.
  while (isOversized(plan, problem) && plan.rows * plan.columns > 1)
    plan.rows > plan.columns
        ? plan.rows = stepper.groupAlong(stepper.last - 1, plan.rows / 3)
        : plan.columns = stepper.groupAlong(stepper.last, plan.columns / 3);
  return plan;
}

SmallVector<Plan, 0> otherSteps(const Plan &plan, const Problem &problem,
                                const Machine &machine) {
  Stepper stepper(plan, problem, machine);
  SmallVector<Plan, 0> plans;
  auto vary = [&](auto member, auto... values) {
    ((plans.emplace_back(plan).*member = values), ...);
  };
  auto varyGroup = [&](int64_t Plan::*member, unsigned axis) {
    int64_t group = plan.*member;
    vary(member, stepper.groupAlong(axis, group * 2),
         stepper.groupAlong(axis, group / 2), 1);
  };
  auto flip = [&](bool Plan::*member) { vary(member, !(plan.*member)); };

  unsigned last = stepper.last;
  bool isWindow = plan.strategy == Strategy::Window;
  if (plan.strategy == Strategy::Scatter)
    return plans;
  if (plan.strategy == Strategy::Scan) {
    for (ScanLine line : {ScanLine::Sparse, ScanLine::Last, ScanLine::First}) {
      vary(&Plan::line, line);
      plans.back().lanes = stepper.packs ? LaneAxis::Width : LaneAxis::Channels;
    }
    if (stepper.packs) {
      vary(&Plan::line, ScanLine::Sparse);
      plans.back().lanes = LaneAxis::Taps;
    }
    return plans;
  }

  if (!isWindow) {
    varyGroup(&Plan::rows, last - 1);
    if (!stepper.packs)
      varyGroup(&Plan::columns, last);
  }
  // Streaming stores must fill their lines in order.
  if (stepper.usesUnroll(plan.strategy) && !plan.streaming)
    vary(&Plan::unroll, std::min(plan.unroll * 2, kIndependentSums),
         std::max<int64_t>(plan.unroll / 2, 1));
  if (!stepper.isForward)
    return plans;
  if (stepper.testsForNan())
    flip(&Plan::optimistic);
  flip(&Plan::widened);
  flip(&Plan::peeled);
  if (isWindow && !stepper.packs) {
    // Either the taps or the channels give a step its independent sums.
    vary(&Plan::taps, plan.taps == kUsualGroup ? 2 * kUsualGroup : kUsualGroup);
    plans.back().unroll = stepper.unrollWithTaps();
    vary(&Plan::taps, 1);
    plans.back().unroll = groupFor(stepper.vectors, kIndependentSums);
  }
  if (plan.strategy == Strategy::Registers)
    vary(&Plan::run, plan.run * 2, plan.run / 2);
  if (plan.strategy == Strategy::Buffered && stepper.packs) {
    vary(&Plan::phases, plan.phases > 1 ? 1 : stepper.phases);
    if (plan.rows > 1)
      flip(&Plan::jointRows);
  }
  if (canUnrollDepth(plan, problem))
    flip(&Plan::unrolledDepth);
  return plans;
}

int64_t stepsToUnroll(const Plan &plan, const Problem &problem) {
  constexpr int64_t kMostSteps = 5, kMostLoads = 200;
  if (plan.strategy == Strategy::Registers || plan.columns > 1)
    return 1;
  int64_t loads =
      problem.maxTaps() * plan.rows * (problem.prologueCost / kMostSteps + 1);
  return std::clamp<int64_t>(kMostLoads / loads, 1, kMostSteps);
}

bool isOversized(const Plan &plan, const Problem &problem) {
  constexpr int64_t kMostLoads = 256;
  // The taps that a group of windows writes out along an axis.
  auto written = [&](unsigned axis, int64_t group) {
    int64_t taps = problem.maxTaps(axis);
    if (problem.spec.isAdaptive() || taps > kMaxUnrolledTaps)
      return std::min(taps, kMaxUnrolledRange);
    const Window &window = problem.spec.windows[axis];
    if (problem.direction != Direction::Forward)
      return group * ceilDiv(taps, window.stride);
    return std::min(group * taps, (group - 1) * window.stride + window.span());
  };
  unsigned last = problem.spec.spatialRank - 1;
  int64_t rows = written(last - 1, plan.rows),
          columns = written(last, plan.columns);
  if (problem.direction != Direction::Forward) {
    rows *= last == 2 ? std::min(written(0, 1), kMaxUnrolledCovers) : 1;
    columns = plan.columns * problem.maxTaps(last);
  } else if (plan.unrolledDepth) {
    rows *= written(0, 1);
  }
  int64_t vectors = plan.lanes == LaneAxis::Channels
                        ? 1
                        : problem.inner / std::gcd(problem.inner, plan.width);
  if (plan.strategy == Strategy::Direct)
    return rows * columns * vectors > kMostLoads;
  if (plan.strategy == Strategy::Buffered)
    return rows * (problem.direction == Direction::Forward
                       ? 1
                       : problem.sharesPerWindow()) +
               columns * vectors * (plan.jointRows ? plan.rows : 1) >
           2 * kMostLoads;
  if (plan.strategy != Strategy::Registers)
    return false;
  // Each pick is a shuffle of some of the row's vectors. With indices, each row
  // of a window has its own.
  int64_t pieces =
      ceilDiv(std::clamp(std::max(problem.input.back(), problem.output.back()),
                         int64_t(1), kMaxExtent) *
                  problem.inner,
              plan.width);
  int64_t picks = problem.maxTaps(last) / plan.run + llvm::Log2_64(plan.run);
  return pieces * (rows + picks * (problem.indexType ? rows : plan.rows)) >
         2 * kMostLoads;
}

} // namespace poolir
