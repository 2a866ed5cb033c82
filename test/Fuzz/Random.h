//===- Random.h - The choices of one case -----------------------*- C++ -*-===//

#ifndef POOLIR_TEST_FUZZ_RANDOM_H
#define POOLIR_TEST_FUZZ_RANDOM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

#include <random>

namespace poolir::fuzz {

/// Depends on the seed and the case's number alone.
class Random {
public:
  Random(unsigned seed, unsigned number)
      : engine(uint64_t(seed) << 32 | number),
        rarity(pick({1000, 40, 40, 10})) {}

  /// From `low` to `high`, with both included.
  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(engine() % uint64_t(high - low + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  /// Whether to do something odd. Cases differ in how often they do.
  bool rarely() { return oneIn(rarity); }

  template <typename Range>
  auto pickFrom(const Range &choices) {
    return *std::next(std::begin(choices), between(1, std::size(choices)) - 1);
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return pickFrom(choices);
  }
  std::string word(std::initializer_list<llvm::StringRef> choices) {
    return pickFrom(choices).str();
  }

  /// Mostly from `low` to `usual`; rarely beside a power of two up to `limit`.
  int64_t size(int64_t low, int64_t usual, int64_t limit) {
    if (!rarely())
      return between(low, usual);
    int64_t bits = llvm::Log2_64(limit);
    return (int64_t(1) << (oneIn(3) ? bits : between(1, bits))) +
           between(-1, 1);
  }

  /// A number at which some arithmetic may go wrong.
  int64_t extreme() {
    uint64_t power = uint64_t(1) << pick({0, 1, 8, 24, 30, 31, 32, 48, 62, 63});
    uint64_t value = power + uint64_t(between(-1, 1));
    return int64_t(oneIn(4) ? -value : value);
  }

private:
  std::mt19937_64 engine;
  int rarity;
};

} // namespace poolir::fuzz

#endif // POOLIR_TEST_FUZZ_RANDOM_H
