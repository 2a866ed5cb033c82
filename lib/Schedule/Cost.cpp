//===- Cost.cpp - From work to time ---------------------------------------===//
//
// Resources that work at the same time add up as the sides of a right triangle
// do: the busiest counts in full, and the others a little.
//
// bench/calibrate/fit.py has the same formula, and a test holds them together.
//
//===----------------------------------------------------------------------===//

#include "Schedule/Cost.h"

namespace poolir {

double Cost::time() const { return std::sqrt(issue * issue + memory * memory); }

Tally weightsOf(Family family) {
  Tally weights;
#define POOLIR_WEIGHT(name, ...)                                               \
  weights[Unit::name] = std::array{__VA_ARGS__}[size_t(family)] / 1000.0;
#include "Schedule/Weights.def"
#undef POOLIR_WEIGHT
  return weights;
}

Cost costOf(const Work &work, const Tally &weights) {
  Cost cost;
  for (const Work::Block &block : work.blocks) {
    llvm::EnumeratedArray<double, Resource> busy(0);
    for (Unit unit : allUnits())
      busy[resourceOf(unit)] += weights[unit] * block.each[unit];
    double serial = std::exchange(busy[Resource::Serial], 0), squares = 0;
    for (double time : busy)
      squares += time * time;
    cost.issue += block.frequency.runs * (std::sqrt(squares) + serial);
  }
  for (Unit unit : allUnits())
    cost.memory += weights[unit] * work.traffic[unit];
  return cost;
}

} // namespace poolir
