//===- Fill.h - Planes that get one share each ------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_FILL_H
#define POOLIR_LIB_RUNTIME_KERNELS_FILL_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// The gradient of a global average with one channel.
template <int Lanes>
[[gnu::noinline]] void fillPlanes(const Plan &plan, const Pass &pass,
                                  int64_t planes) {
  float weight = 1;
  for (const AxisMap &map : pass.maps)
    weight *= map.weights[0];
  int64_t pitch = plan.problem->inputPlane();
  forEachStretch(
      pass.targetGrid, pass.box, 1, [&](int64_t at, int64_t, int64_t size) {
        const float *from = pass.source.values + pass.sourceGrid.origin;
        float *to = pass.target.values + at;
        for (int64_t plane = 0; plane < planes; ++plane, to += pitch) {
          Floats<Lanes> share = Floats<Lanes>{} + from[plane] * weight;
          if (size < Lanes)
            std::fill_n(to, size, share[0]);
          else
            forEachGroup(size, Lanes, [&](int64_t i) { store(to + i, share); });
        }
      });
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_FILL_H
