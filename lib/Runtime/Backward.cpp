//===- Backward.cpp - Gradients as sequences of sweeps --------------------===//
//
// Each gradient allocates all that it needs before it writes to dx.
//
//===----------------------------------------------------------------------===//

#include "Parallel.h"
#include "Sweep.h"

#include <cmath>

using namespace poolir;
using namespace poolir::rt;

/// Calls `body(i)` for each i in [0, count), where each covers `floats` floats.
template <typename Body>
static void forEachIndex(const Problem &problem, int64_t count, int64_t floats,
                         Body body) {
  int64_t grain = ceilDiv(minOf(taskBytes(problem), kMaxExtent),
                          floats * int64_t(sizeof(float)));
  parallelFor(ceilDiv(count, grain), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * grain, last = minOf(end * grain, count); i < last;
         ++i)
      body(i);
  });
}

/// With y = mean^(1/p) and mean the average of |x|^p, dx is sign(x) |x|^(p-1)
/// times the average's gradient of dy mean^(1/p-1). `power(base, less)` raises
/// to p - less, and `meanPower` to 1/p - 1. dx holds |x|^p at first.
template <typename Power, typename MeanPower>
static poolrt_status lpBackward(const Problem &problem, const float *dy,
                                const float *x, float *dx, Power power,
                                MeanPower meanPower) {
  Sweep average, gradient;
  Buffer<float> buffer;
  POOLRT_TRY(average.prepare(problem, Direction::Forward, Reduction::Sum,
                             Labels::Weight));
  POOLRT_TRY(gradient.prepare(problem, Direction::Backward, Reduction::Sum,
                              Labels::Weight));
  POOLRT_TRY(buffer.allocate(problem.outputElements()));
  float *means = buffer.data();

  forEachIndex(problem, problem.inputElements(), 1,
               [=](int64_t i) { dx[i] = power(std::fabs(x[i]), 0); });
  average.run({dx}, {means});
  forEachIndex(problem, problem.outputElements(), 1, [=](int64_t i) {
    float scaled = dy[i] * meanPower(means[i]);
    means[i] = means[i] == 0 ? 0 : scaled;
  });
  gradient.run({means}, {dx});
  forEachIndex(problem, problem.inputElements(), 1, [=](int64_t i) {
    float scaled = dx[i] * std::copysign(power(std::fabs(x[i]), 1), x[i]);
    dx[i] = x[i] == 0 ? 0 : scaled;
  });
  return POOLRT_OK;
}

static poolrt_status lpBackward(const Problem &problem, const float *dy,
                                const float *x, float *dx) {
  double p = problem.desc.p;
  if (p == 2)
    return lpBackward(
        problem, dy, x, dx,
        [](float base, int less) { return less ? base : base * base; },
        [](float mean) { return 1 / std::sqrt(mean); });
  return lpBackward(
      problem, dy, x, dx,
      [=](float base, int less) { return std::pow(base, float(p - less)); },
      [=](float mean) { return std::pow(mean, float(1 / p - 1)); });
}

/// Turns `tensor` indices into `plane` ones; -1 if they are in another plane.
template <typename Index>
static void toPlaneIndices(const Problem &problem, const Index *indices,
                           int32_t *keys) {
  int64_t inner = problem.inner, pixels = problem.outputPlane();
  uint64_t inputs = problem.inputPlane() * inner;
  forEachIndex(problem, problem.outer * pixels, inner, [=](int64_t pixel) {
    uint64_t base = pixel / pixels * inputs;
    for (int64_t i = pixel * inner; i < (pixel + 1) * inner; ++i, ++base) {
      uint64_t offset = uint64_t(int64_t(indices[i])) - base;
      keys[i] =
          offset < inputs && offset % inner == 0 ? int32_t(offset / inner) : -1;
    }
  });
}

static poolrt_status selectionBackward(const Problem &problem, const float *dy,
                                       const float *x, const void *indices,
                                       float *dx) {
  const poolrt_desc &desc = problem.desc;
  bool byTap = indices ? desc.index_encoding == POOLRT_INDEX_WINDOW
                       : !problem.isAdaptive();
  Labels labels = byTap ? Labels::Tap : Labels::Plane;
  Sweep route;
  POOLRT_TRY(
      route.prepare(problem, Direction::Backward, Reduction::Route, labels));
  if (indices && desc.index_encoding != POOLRT_INDEX_TENSOR) {
    route.run({dy, indices, desc.index_bytes}, {dx});
    return POOLRT_OK;
  }

  Buffer<int32_t> keys;
  POOLRT_TRY(keys.allocate(problem.outputElements()));
  if (!indices) {
    Sweep search;
    POOLRT_TRY(
        search.prepare(problem, Direction::Forward, Reduction::Search, labels));
    search.run({x}, {nullptr, keys.data()});
  } else if (desc.index_bytes == sizeof(int32_t)) {
    toPlaneIndices(problem, static_cast<const int32_t *>(indices), keys.data());
  } else {
    toPlaneIndices(problem, static_cast<const int64_t *>(indices), keys.data());
  }
  route.run({dy, keys.data()}, {dx});
  return POOLRT_OK;
}

static poolrt_status avgBackward(const Problem &problem, const float *dy,
                                 float *dx) {
  Sweep gradient;
  POOLRT_TRY(gradient.prepare(problem, Direction::Backward, Reduction::Sum,
                              Labels::Weight));
  gradient.run({dy}, {dx});
  return POOLRT_OK;
}

poolrt_status poolrt_backward_f32(const poolrt_desc *desc, const float *dy,
                                  const float *x, const void *indices,
                                  float *dx) {
  Problem problem;
  POOLRT_TRY(readDescriptor(desc, problem));
  bool usesIndices = problem.selectsTap() && indices;
  if (usesIndices)
    POOLRT_TRY(checkIndexFormat(problem));
  if (problem.inputElements() == 0)
    return POOLRT_OK;
  if (!dx)
    return fail(POOLRT_NULL_POINTER, "dx is null");

  uint64_t inputBytes = problem.inputElements() * sizeof(float);
  auto checkOperand = [&](const char *name, const void *data, uint64_t bytes) {
    if (!data)
      return fail(POOLRT_NULL_POINTER, "%s is null", name);
    uintptr_t distance =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(dx);
    if (distance < inputBytes || -distance < bytes)
      return fail(POOLRT_INVALID_ARGUMENT, "dx overlaps %s", name);
    return poolrt_status(POOLRT_OK);
  };
  POOLRT_TRY(checkOperand("dy", dy, problem.outputElements() * sizeof(float)));
  if (problem.desc.kind == POOLRT_AVG)
    return avgBackward(problem, dy, dx);
  if (usesIndices)
    POOLRT_TRY(
        checkOperand("indices", indices,
                     problem.outputElements() * problem.desc.index_bytes));
  else if (!x && problem.selectsTap())
    return fail(POOLRT_NULL_POINTER, "x and indices are both null");
  else
    POOLRT_TRY(checkOperand("x", x, inputBytes));
  return problem.selectsTap() ? selectionBackward(problem, dy, x, indices, dx)
                              : lpBackward(problem, dy, x, dx);
}
