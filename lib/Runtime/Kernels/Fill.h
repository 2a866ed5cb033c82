//===- Fill.h - Targets that get the same share -----------------*- C++ -*-===//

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

/// The gradient of an average with one channel, whose windows do not overlap.
/// A row in the same windows as the one above is a copy of it.
[[gnu::noinline]] inline void repeatRows(const Plan &plan, const Pass &pass,
                                         int64_t planes) {
  const AxisMap &depth = pass.maps[0], &height = pass.maps[1],
                &width = pass.maps[2];
  const Box &box = pass.box;
  auto fillRow = [&](const float *values, const Links &slice, const Links &row,
                     float *to) {
    float weight = depth.weights[slice.label] * height.weights[row.label];
    for (int64_t w = box[2].begin; w < box[2].end; ++w) {
      const Links &own = width.links[w];
      *to++ = own.count == 0
                  ? 0
                  : 0 + values[own.first] * (weight * width.weights[own.label]);
    }
  };
  size_t bytes = box[2].size() * sizeof(float);
  int64_t pitch = pass.targetGrid.pitch[1];
  for (int64_t plane = 0; plane < planes; ++plane)
    for (int64_t d = box[0].begin; d < box[0].end; ++d) {
      const Links slice = depth.at(d);
      const float *values =
          pass.source.values + plane * plan.problem->outputPlane();
      float *to = pass.target.values + plane * plan.problem->inputPlane() +
                  pass.targetGrid.at(d, box[1].begin, box[2].begin);
      for (int64_t h = box[1].begin, above = -1; h < box[1].end;
           ++h, to += pitch) {
        const Links row = height.at(h);
        int64_t source = slice.count * row.count == 0 ? -1 : row.first;
        if (source < 0)
          std::memset(to, 0, bytes);
        else if (source == above)
          std::memcpy(to, to - pitch, bytes);
        else
          fillRow(values + pass.sourceGrid.at(slice.first, row.first, 0), slice,
                  row, to);
        above = source;
      }
    }
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_FILL_H
