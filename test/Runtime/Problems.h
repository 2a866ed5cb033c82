//===- Problems.h - Descriptors for tests -----------------------*- C++ -*-===//

#ifndef POOLIR_TEST_RUNTIME_PROBLEMS_H
#define POOLIR_TEST_RUNTIME_PROBLEMS_H

#include "poolir/Runtime/poolrt.h"

#include <initializer_list>
#include <random>

namespace poolir::test {

class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(engine() % (high - low + 1));
  }
  bool oneIn(int64_t odds) { return between(1, odds) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[engine() % choices.size()];
  }

private:
  std::mt19937_64 engine;
};

struct AxisSpec {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t pad = 0;
};

/// A batch of one; blocks have 8 channels.
poolrt_desc describe(int64_t kind, int64_t layout, int64_t channels,
                     std::initializer_list<AxisSpec> axes);

/// A small valid problem with sizes around the vector widths.
poolrt_desc randomProblem(Random &random, int64_t kind);

} // namespace poolir::test

#endif // POOLIR_TEST_RUNTIME_PROBLEMS_H
