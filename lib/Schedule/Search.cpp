//===- Search.cpp - Picking the cheapest candidate ------------------------===//

#include "Schedule/Search.h"
#include "Schedule/Candidates.h"
#include "Schedule/Ladder.h"

using namespace mlir;

namespace poolir {

/// The most ops that one trial may emit, and that all variants together may.
/// Compile time follows them.
constexpr int64_t kMostTrialOps = 16000, kMostVariantOps = 8000;
/// Code takes time to compile, so a plan of this many ops must be twice as fast
/// as a small one.
constexpr double kDoublingSize = 16000;
/// The least of many estimates tends to be too low, so each step away from an
/// outline must gain this much.
constexpr double kDoubt = 0.02;
/// An outline that costs so many times the least may still have the best
/// variant.
constexpr double kClose = 1.25;

Search::Search(PoolingOp op, const Machine &machine,
               std::optional<Strategy> wanted)
    : problem(op), machine(machine), wanted(wanted),
      canSplit(op.hasPureBufferSemantics()), weights(weightsOf(machine.family)),
      trial(op), ladder(ladderOf(op)) {}

const Candidate &Search::count(const Plan &plan, int64_t steps) {
  for (const Candidate &known : counted)
    if (known.plan == plan)
      return known;
  Candidate &candidate = counted.emplace_back(Candidate{
      plan, steps, trial.count(plan, machine, ladder, kMostTrialOps), {}});
  for (const Work &work : candidate.works)
    candidate.costs.push_back(costOf(work, weights));
  return candidate;
}

static int64_t pixelsOf(const PoolSpec &spec, const CallSizes &sizes) {
  auto inPlane = [&](ArrayRef<int64_t> shape) {
    return llvm::product_of(
        shape.slice(spec.firstSpatialDim(), spec.spatialRank));
  };
  return inPlane(sizes.image) + inPlane(sizes.pooled);
}

/// A plan serves any number of threads. This turns its time on one into the
/// geometric mean of that and its time on a few, if the op has work for them.
double Search::idleFactor(const Work &work) const {
  constexpr int64_t kThreads = 4;
  int64_t wanted =
      machine.taskBytes ? problem.leastBytes() / machine.taskBytes : 1;
  wanted = std::clamp<int64_t>(wanted, 1, kThreads);
  return std::sqrt(double(wanted) / double(std::min(work.mostTasks, wanted)));
}

/// The product of the times at `rungs`, so that each size counts alike.
double Search::score(const Candidate &candidate, Rungs rungs) const {
  double product = 1;
  for (size_t rung : llvm::seq(rungs.begin, rungs.end)) {
    if (candidate.costs.empty() ||
        (candidate.plan.planes &&
         pixelsOf(problem.spec, ladder[rung]) >
             mostTransposedPixels(candidate.plan, problem, machine)))
      return HUGE_VAL;
    product *= (candidate.costs[rung].time() + 1) *
               idleFactor(candidate.works[rung]) *
               (1 + kDoubt * double(candidate.steps)) *
               (1 + double(candidate.works[rung].codeSize) / kDoublingSize);
  }
  return product;
}

/// The earliest of the cheapest candidates that transpose planes, or do not.
const Candidate *Search::bestOf(bool transposes, Rungs rungs) const {
  const Candidate *best = nullptr;
  for (const Candidate &each : counted)
    if (bool(each.plan.planes) == transposes &&
        (!best || score(each, rungs) < score(*best, rungs)))
      best = &each;
  return best;
}

/// Takes each variant that is cheaper, until none is or the trials have emitted
/// `limit` ops.
void Search::climb(const Candidate *best, Rungs rungs, int64_t limit) {
  for (const Candidate *start = nullptr; start != best;) {
    start = best;
    for (const Plan &plan : variants(start->plan, problem, machine)) {
      if (trial.emittedOps >= limit)
        return;
      const Candidate &other = count(plan, start->steps + 1);
      best = score(other, rungs) < score(*best, rungs) ? &other : best;
    }
  }
}

/// The best after climbs of about `ops` in all: from the cheapest outline, and
/// from those close to it while less than half are spent.
const Candidate *Search::improve(bool transposes, Rungs rungs, int64_t ops) {
  SmallVector<std::pair<double, size_t>> starts;
  for (auto [index, each] : llvm::enumerate(counted))
    if (bool(each.plan.planes) == transposes)
      starts.emplace_back(score(each, rungs), index);
  llvm::sort(starts);
  double most =
      starts.front().first * std::pow(kClose, double(rungs.end - rungs.begin));
  int64_t before = trial.emittedOps;
  climb(&counted[starts.front().second], rungs, before + ops);
  for (auto [cost, index] : llvm::drop_begin(starts))
    if (cost <= most)
      climb(&counted[index], rungs, before + ops / 2);
  return bestOf(transposes, rungs);
}

/// How many of the smallest sizes are cheaper with transposed planes.
size_t Search::bestSplit() const {
  // A second version of an op must gain this much in all.
  constexpr double kSecondVersion = 1.2;
  size_t size = ladder.size(), best = 0;
  // Only a test at run time keeps planes of dynamic size small.
  if (!bestOf(true, {0, size}) || (size > 1 && !canSplit))
    return 0;
  auto total = [&](size_t split) {
    Rungs small{0, split}, large{split, size};
    return score(*bestOf(true, small), small) *
           score(*bestOf(false, large), large) *
           (size > 1 && split > 0 ? kSecondVersion : 1);
  };
  for (size_t split = 1; split <= size; ++split)
    best = total(split) < total(best) ? split : best;
  return best;
}

SizeBounds Search::boundsFor(const Candidate &small, const Candidate &general,
                             size_t split) const {
  const PoolSpec &spec = problem.spec;
  SizeBounds bounds{kMaxExtent,
                    mostTransposedPixels(small.plan, problem, machine), 0};
  // The bounds lie midway between two rungs.
  auto between = [](int64_t a, int64_t b) {
    return int64_t(std::sqrt(double(a) * double(b)));
  };
  if (split < ladder.size()) {
    const CallSizes &within = ladder[split - 1], &beyond = ladder[split];
    unsigned columns = spec.firstSpatialDim() + spec.spatialRank - 1;
    bounds.mostColumns = between(within.image[columns], beyond.image[columns]);
    bounds.mostPixels = std::min(bounds.mostPixels, pixelsOf(spec, beyond) - 1);
  }
  // A group costs the same however few of its planes there are.
  if (problem.hasDynamicPlanes) {
    double share = 0;
    for (size_t rung : llvm::seq(split))
      share +=
          score(small, {rung, rung + 1}) / score(general, {rung, rung + 1});
    bounds.leastPlanes = int64_t(std::ceil(
        std::min(share / double(split), 1.0) * double(small.plan.planes)));
  }
  return bounds;
}

Choice Search::run() {
  SmallVector<Plan, 0> plans = outlines(problem, machine, wanted);
  if (plans.front().strategy == Strategy::Scalar)
    return {plans.front(), std::nullopt};
  for (const Plan &plan : plans)
    count(plan, 0);

  size_t split = bestSplit(), size = ladder.size();
  Rungs all{0, size}, small{0, split}, large{split, size};
  if (split == 0)
    return {improve(false, all, kMostVariantOps)->plan, std::nullopt};

  // The other plan serves large sizes, and any size with too few planes.
  bool hasFewPlanes = problem.hasDynamicPlanes &&
                      problem.leastPlanes < bestOf(true, small)->plan.planes;
  if (hasFewPlanes)
    large = all;
  else if (split == size)
    large.begin = size - 1;
  bool hasTwo = size > 1 || hasFewPlanes;
  int64_t ops = kMostVariantOps / (hasTwo ? 2 : 1);
  const Candidate *transposing = improve(true, small, ops),
                  *general = improve(false, large, hasTwo ? ops : 0);
  return {general->plan,
          {{transposing->plan, boundsFor(*transposing, *general, split)}}};
}

} // namespace poolir
