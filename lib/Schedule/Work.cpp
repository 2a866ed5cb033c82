//===- Work.cpp - What one call of a kernel executes ----------------------===//

#include "Schedule/Work.h"
#include "Schedule/Instructions.h"

namespace poolir {

Tally Work::total() const {
  Tally sum = traffic;
  for (const Block &block : blocks)
    for (Unit unit : allUnits())
      sum[unit] += block.frequency.runs * block.each[unit];
  return sum;
}

WorkCounter::WorkCounter(mlir::Block &function, const Machine &machine)
    : machine(machine), control(function), traffic(control),
      instructions(countInstructions(control, machine)) {
  for (const Scope &scope : control.scopes())
    codeSize += scope.size;
}

Work WorkCounter::count(const Shapes &shapes, int64_t samples) {
  llvm::SmallVector<Frequency> frequencies = control.run(shapes, samples);
  llvm::SmallVector<Tally, 0> tallies = instructions;
  Work work;
  work.codeSize = codeSize;
  work.traffic = traffic.count(machine, shapes, frequencies,
                               control.follow(frequencies), tallies);
  for (auto [scope, frequency, tally] :
       llvm::zip_equal(control.scopes(), frequencies, tallies)) {
    if (frequency.fewest < frequency.most)
      tallies[scope.parent][Unit::UnevenLoopEntry] += 1;
    constexpr int64_t kShortBlock = 200;
    tally[Unit::LongBlock] =
        double(std::max<int64_t>(scope.size - kShortBlock, 0));
    // A core runs the chains of several short loops at once.
    constexpr double kOverlappedTrips = 14;
    tally[Unit::ChainStep] *=
        frequency.trips() / (frequency.trips() + kOverlappedTrips);
  }
  for (auto [frequency, tally] : llvm::zip_equal(frequencies, tallies))
    if (frequency.runs > 0)
      work.blocks.push_back({frequency, tally});
  return work;
}

} // namespace poolir
