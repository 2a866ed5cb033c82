//===- Runs.cpp - Windows made of shorter windows -------------------------===//

#include "Kernels/Scan/Runs.h"

namespace poolir {

/// What a pass spends on its store and its loop.
constexpr double kPassCost = 3;
/// The most passes before the last, and the most that all may cost, in steps.
/// Beyond that their unaligned loads lose to any scan.
constexpr size_t kMaxFactors = 2;
constexpr double kMaxCost = 24;

double Runs::cost() const {
  int64_t run = runTaps();
  int64_t last =
      reduction.isIdempotent() ? ceilDiv(taps, run) : taps / run + taps % run;
  return double(llvm::sum_of(factors) + last) * stepCost(reduction) +
         double(factors.size() + 1) * kPassCost;
}

std::optional<Runs> Runs::within(double budget, const Reduction &reduction,
                                 Lanes lanes, int64_t taps, int64_t distance,
                                 Order order) {
  SmallVector<Runs, 0> candidates = {{reduction, lanes, taps, distance, order}};
  size_t best = 0;
  for (size_t next = 0; next < candidates.size(); ++next) {
    Runs runs = candidates[next];
    if (runs.cost() < candidates[best].cost())
      best = next;
    if (runs.factors.size() == kMaxFactors)
      continue;
    int64_t least = runs.factors.empty() ? 2 : runs.factors.back();
    int64_t most = std::min(kMaxUnrolledRange, taps / runs.runTaps());
    for (int64_t factor = least; factor <= most; ++factor)
      candidates.emplace_back(runs).factors.push_back(factor);
  }
  if (candidates[best].cost() >
      std::min(budget, kMaxCost * stepCost(reduction)))
    return std::nullopt;
  return candidates[best];
}

void Runs::reduce(const Partials &line, const Partials &scratch,
                  const Span &starts,
                  function_ref<void(const Index &)> meanwhile) const {
  Emitter &b = reduction.b;
  auto forEachVector = [&](const Index &size,
                           function_ref<void(const Index &)> body) {
    forRange(b, {0, ceilDiv(size, lanes.count)},
             [&](const Index &vector) { body(vector * lanes.count); });
  };
  auto readLine = [&](const Index &at, int64_t tap) {
    return line.load(b, lanes, starts.begin + at + tap * distance);
  };
  int64_t run = 1;
  auto readRun = [&](const Index &at, int64_t tap) {
    return run == 1 ? readLine(at, tap)
                    : scratch.load(b, lanes, at + tap * distance);
  };

  for (int64_t factor : factors) {
    Index size = starts.size() + (taps - run * factor) * distance;
    // The next pass reads a little further, where subnormal junk would be slow.
    if (run == 1)
      scratch.store(b, lanes, reduction.identity(lanes), size);
    forEachVector(size, [&](const Index &at) {
      Bundle parts;
      for (int64_t part = 0; part < factor; ++part)
        parts.push_back(readRun(at, part * run));
      scratch.store(b, lanes, reduction.combine(parts, order), at);
    });
    run *= factor;
  }
  forEachVector(starts.size(), [&](const Index &at) {
    Bundle parts;
    int64_t tap = 0;
    for (; tap + run <= taps; tap += run)
      parts.push_back(readRun(at, tap));
    if (tap < taps && reduction.isIdempotent())
      parts.push_back(readRun(at, taps - run));
    for (; tap < taps && !reduction.isIdempotent(); ++tap)
      parts.push_back(readLine(at, tap));
    line.store(b, lanes, reduction.combine(parts, order), starts.begin + at);
    if (meanwhile && needsScratch())
      meanwhile(at);
  });
}

} // namespace poolir
