//===- Reference.h - Naive gradients to compare with ------------*- C++ -*-===//

#ifndef POOLIR_TEST_RUNTIME_REFERENCE_H
#define POOLIR_TEST_RUNTIME_REFERENCE_H

#include "poolir/Runtime/poolrt.h"

#include <vector>

namespace poolir::test {

/// Rules G1 to B3, one window and one tap at a time. It shares no code with
/// the library.
class Reference {
public:
  /// An element of the gradient, and the sum of its terms' magnitudes.
  struct Element {
    double value = 0;
    double magnitude = 0;
  };

  explicit Reference(const poolrt_desc &desc);

  /// Below 1 if no window fits.
  int64_t outputSize(int axis) const { return outputs[axis]; }
  int64_t inputElements() const { return outer * inputPlane * inner; }
  int64_t outputElements() const { return outer * outputPlane * inner; }

  /// The indices that max or min would save, in the descriptor's encoding.
  std::vector<int64_t> indices(const std::vector<float> &x) const;
  /// An index that names no valid tap of its window sends nothing.
  std::vector<Element> route(const std::vector<float> &dy,
                             const std::vector<int64_t> &indices) const;
  /// The gradient of avg or lp.
  std::vector<Element> spread(const std::vector<float> &dy,
                              const std::vector<float> &x) const;

private:
  struct Tap {
    int64_t element;
    int64_t index;
  };
  struct Window {
    std::vector<Tap> valid;
    double divisor;
  };

  Window windowOf(int64_t element) const;

  poolrt_desc desc;
  int64_t outputs[3] = {};
  int64_t outer = 0, inner = 0, inputPlane = 1, outputPlane = 1;
};

} // namespace poolir::test

#endif // POOLIR_TEST_RUNTIME_REFERENCE_H
