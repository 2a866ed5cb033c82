//===- Control.cpp - How often each block of a kernel runs ----------------===//

#include "Schedule/Control.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace poolir {

Control::Control(Block &function) {
  addChildren(addScope(Scope::Role::Function, function, 0));
  for (unsigned scope = all.size(); scope-- > 0;) {
    Decision &own = loops[scope];
    own.controlSteps = integers.steps(scope);
    own.branchingLevels += own.influence == Influence::Branches ? 1 : 0;
    unsigned &outer = loops[all[scope].parent].branchingLevels;
    outer = std::max(outer, own.branchingLevels);
  }
}

unsigned Control::addScope(Scope::Role role, Block &block, unsigned parent) {
  unsigned number = all.size();
  Scope scope{role, &block, parent};
  scope.size = int64_t(block.getOperations().size());
  if (number > 0) {
    scope.loop = scope.isLoop() ? number : all[parent].loop;
    scope.depth = all[parent].depth + (scope.isLoop() ? 1 : 0);
    all[parent].children.push_back(number);
  }
  all.push_back(scope);
  loops.emplace_back();
  return number;
}

/// Notes that control depends on `slot`, so that its loops must be sampled.
/// What depends on data counts as zero.
Integers::Slot Control::decisive(std::optional<Integers::Slot> slot,
                                 Influence influence) {
  for (unsigned loop : integers.loopsOf(slot.value_or(0)).set_bits())
    loops[loop].influence = std::max(loops[loop].influence, influence);
  return slot.value_or(0);
}

void Control::addLoop(Operation *op, unsigned parent) {
  Block &body = op->getRegions().back().front();
  unsigned scope = addScope(Scope::Role::Loop, body, parent);
  auto addBounds = [&](auto member, AffineMap map, ValueRange operands) {
    for (AffineExpr result : map.getResults())
      (loops[scope].*member)
          .push_back(decisive(integers.find(result, operands)));
  };
  auto addRange = [&](Value begin, Value end) {
    AffineMap same = AffineMap::getMultiDimIdentityMap(1, op->getContext());
    addBounds(&Decision::begins, same, begin);
    addBounds(&Decision::ends, same, end);
  };
  loops[scope].counter = integers.addCounter(body.getArgument(0), scope);
  if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    addBounds(&Decision::begins, loop.getLowerBoundMap(),
              loop.getLowerBoundOperands());
    addBounds(&Decision::ends, loop.getUpperBoundMap(),
              loop.getUpperBoundOperands());
    loops[scope].isFixed = loop.hasConstantBounds();
  } else if (auto tasks = dyn_cast<affine::AffineParallelOp>(op)) {
    addBounds(&Decision::begins, tasks.getLowerBoundsMap(), {});
    addBounds(&Decision::ends, tasks.getUpperBoundsMap(),
              tasks.getUpperBoundsOperands());
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    addRange(loop.getLowerBound(), loop.getUpperBound());
  } else {
    // `forEachStep` runs while its counter is less than the end.
    auto uneven = cast<scf::WhileOp>(op);
    Operation *test = uneven.getConditionOp().getCondition().getDefiningOp();
    addRange(uneven.getInits().front(), test->getOperand(1));
    loops[scope].choice =
        decisive(integers.find(uneven.getYieldOp().getOperand(0)));
  }
  addChildren(scope);
}

void Control::addChildren(unsigned scope) {
  for (Operation &op : *all[scope].block) {
    if (op.getNumRegions() == 0)
      continue;
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch) {
      addLoop(&op, scope);
      continue;
    }
    Integers::Slot condition =
        decisive(integers.find(branch.getCondition()), Influence::Branches);
    for (auto [role, block] :
         {std::pair(Scope::Role::Then, branch.thenBlock()),
          std::pair(Scope::Role::Else, branch.elseBlock())}) {
      if (!block)
        continue;
      unsigned side = addScope(role, *block, scope);
      loops[side].choice = condition;
      addChildren(side);
    }
  }
}

std::pair<int64_t, int64_t> Control::bounds(const Decision &loop) const {
  int64_t begin = INT64_MIN, end = INT64_MAX;
  for (Integers::Slot slot : loop.begins)
    begin = std::max(begin, integers[slot]);
  for (Integers::Slot slot : loop.ends)
    end = std::min(end, integers[slot]);
  return {begin, std::max(begin, end)};
}

void Control::runBlock(unsigned scope, double weight, double samples) {
  counted[scope].runs += weight;
  for (unsigned child : all[scope].children) {
    counted[child].entries += weight;
    std::optional<Integers::Slot> choice = loops[child].choice;
    if (all[child].isLoop())
      choice ? runUneven(child, weight, samples)
             : runLoop(child, weight, samples);
    else if ((integers[*choice] != 0) == (all[child].role == Scope::Role::Then))
      runBlock(child, weight, samples);
  }
}

void Control::runIteration(unsigned scope, int64_t counter, double weight,
                           double samples) {
  integers[loops[scope].counter] = counter;
  integers.step(scope, loops[scope].controlSteps);
  runBlock(scope, weight, samples);
}

/// Bounds change smoothly, so a few iterations tell their sum. A branch may be
/// taken seldom and cost much, so the loops that decide one share `samples`.
int64_t Control::samplesOf(const Decision &loop, double samples) {
  // The first and the last iteration, and some that stand for the others.
  constexpr double kFew = 4, kSome = 12;
  if (loop.influence != Influence::Branches)
    return int64_t(loop.branchingLevels
                       ? kFew
                       : std::clamp(std::sqrt(samples), kFew, kSome));
  for (unsigned left = 1; left < loop.branchingLevels; left *= 2)
    samples = std::sqrt(samples);
  return int64_t(std::max(samples, kFew));
}

void Control::runLoop(unsigned scope, double weight, double samples) {
  const Decision &loop = loops[scope];
  auto [begin, end] = bounds(loop);
  int64_t trips = end - begin;
  counted[scope].fewest = std::min(counted[scope].fewest, trips);
  counted[scope].most = std::max(counted[scope].most, trips);
  if (trips == 0)
    return;
  if (loop.influence == Influence::None)
    return runIteration(scope, begin, weight * double(trips), samples);

  int64_t count = std::min(trips, samplesOf(loop, samples));
  samples /= double(count);
  // The ends are often special. Each other sample stands for a range, and steps
  // of the golden ratio within those keep the samples off any period.
  constexpr double kGolden = 0.6180339887498949;
  runIteration(scope, begin, weight, samples);
  for (int64_t range = 0; range < count - 2; ++range) {
    int64_t first = (trips - 2) * range / (count - 2),
            size = (trips - 2) * (range + 1) / (count - 2) - first;
    double place = std::fmod(0.5 + kGolden * double(range), 1);
    runIteration(scope, begin + 1 + first + int64_t(place * double(size)),
                 weight * double(size), samples);
  }
  if (count > 1)
    runIteration(scope, end - 1, weight, samples);
}

/// The first steps stand for the rest of the range.
void Control::runUneven(unsigned scope, double weight, double samples) {
  Decision &loop = loops[scope];
  auto [begin, end] = bounds(loop);
  SmallVector<int64_t> counters;
  int64_t next = begin, most = 2 * samplesOf(loop, samples);
  for (; next < end && int64_t(counters.size()) < most;
       next = integers[*loop.choice]) {
    integers[loop.counter] = counters.emplace_back(next);
    integers.step(scope, loop.controlSteps);
  }
  for (int64_t counter : counters) {
    loop.meanStep = double(next - begin) / double(counters.size());
    runIteration(scope, counter,
                 weight * double(end - begin) / double(next - begin),
                 samples / double(counters.size()));
  }
}

SmallVector<Frequency> Control::run(const Shapes &shapes, int64_t samples) {
  counted.assign(all.size(), {});
  counted.front().entries = 1;
  integers.start(shapes);
  runBlock(0, 1, double(samples));
  return counted;
}

std::optional<unsigned> Control::watch(Value value, unsigned scope) {
  std::optional<Integers::Slot> slot = integers.find(value);
  if (!slot)
    return std::nullopt;
  watched.emplace_back(*slot, scope);
  return watched.size() - 1;
}

SmallVector<Motion, 0> Control::follow(ArrayRef<Frequency> frequencies) {
  auto lastOf = [&](unsigned loop) {
    return std::max(std::ceil(frequencies[loop].trips()) - 1, 0.0);
  };
  // The watched integers, with the loops of one depth at another iteration.
  auto probe = [&](unsigned depth, function_ref<double(double)> iteration) {
    for (auto [number, scope] : llvm::enumerate(all)) {
      if (!scope.isLoop() || frequencies[number].runs == 0)
        continue;
      double last = lastOf(number);
      double at = scope.depth == depth ? iteration(last) : std::floor(last / 2);
      integers[loops[number].counter] =
          bounds(loops[number]).first + int64_t(at * loops[number].meanStep);
      integers.step(number, integers.steps(number));
    }
    // A type may have strides that no memory has, and these are subtracted.
    return llvm::map_to_vector<0>(watched, [&](const auto &each) {
      return std::clamp(integers[each.first], INT64_MIN / 4, INT64_MAX / 4);
    });
  };

  SmallVector<Motion, 0> motions;
  for (int64_t middle : probe(0, nullptr))
    motions.push_back({middle, {}, {}});
  unsigned deepest = llvm::max_element(all, [](auto &a, auto &b) {
                       return a.depth < b.depth;
                     })->depth;
  for (unsigned depth = deepest; depth > 0; --depth) {
    auto firsts = probe(depth, [](double) { return 0; });
    auto lasts = probe(depth, [](double last) { return last; });
    auto nexts = probe(depth, [](double last) {
      return std::min(std::floor(last / 2) + 1, last);
    });
    for (auto [number, motion] : llvm::enumerate(motions)) {
      unsigned loop = all[watched[number].second].loop;
      if (all[loop].depth < depth)
        continue;
      while (all[loop].depth > depth)
        loop = all[all[loop].parent].loop;
      motion.steps.insert(motion.steps.begin(), nexts[number] - motion.middle);
      motion.strides.insert(motion.strides.begin(),
                            double(lasts[number] - firsts[number]) /
                                std::max(lastOf(loop), 1.0));
    }
  }
  return motions;
}

} // namespace poolir
