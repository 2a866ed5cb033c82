//===- Rows.h - Gradients whose lanes run along a row -----------*- C++ -*-===//
//
// With one channel and a stride of 2, the even columns of a row take their
// shares from consecutive windows, and so do the odd ones. Each of these phases
// is summed in a vector, and the two are interleaved:
//
//   windows   0       1       2
//   even      x0      x2      x4
//   odd           x1      x3      x5
//
// The windows are first copied between margins of zeros, so a border needs no
// code of its own. A stride of 1 has one phase.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_ROWS_H
#define POOLIR_LIB_RUNTIME_KERNELS_ROWS_H

#include "Gather.h"
#include "Reductions.h"

namespace poolir::rt {
namespace {

/// Calls `body(first)` for groups of `size` that cover `count`, which is no
/// less. The last group moves back.
template <typename Body>
[[gnu::always_inline]] inline void forEachGroup(int64_t count, int64_t size,
                                                Body body) {
  for (int64_t first = 0; first < count; first += size)
    body(minOf(first, count - size));
}

/// The low or the high half of the lanes of `even` and `odd`, in turns.
template <size_t Half, typename V, size_t... I>
[[gnu::always_inline]] inline V interleave(V even, V odd,
                                           std::index_sequence<I...>) {
  constexpr size_t kLanes = sizeof...(I);
  return __builtin_shufflevector(
      even, odd, (I % 2 * kLanes + Half * kLanes / 2 + I / 2)...);
}

template <int Lanes>
class Rows {
public:
  /// `pass` is that of the first of `planes` planes.
  Rows(const Plan &plan, const Pass &pass, int64_t planes, const Box &sources,
       const Scratch &scratch)
      : plan(plan), window(plan.problem->axes[2].window), pass(pass),
        planes(planes), sources(sources), stage(scratch.stages[0]),
        links(scratch.links) {
    Box padded = sources;
    padded[2] = windowsAround(window, pass.box[2]);
    grid = Grid::dense(padded, 1);
    stagePitch = padded[0].size() * grid.pitch[0];
  }

  void run() const {
    std::memset(stage.values, 0, planes * stagePitch * sizeof(float));
    if (plan.reduction == Reduction::Sum) {
      stageWindows<float>(nullptr);
      return reduce<Lanes>(Sum<float>{stage.values, nullptr});
    }
    std::memset(stage.keys, 0, planes * stagePitch * sizeof(int32_t));
    withKeys(pass.source, [&](const auto *keys) { stageWindows(keys); });
    reduce<Lanes>(Route<int32_t>{stage.values, stage.keys, nullptr});
  }

private:
  /// Copies values with their keys, or else times their columns' weights.
  template <typename Key, int N = Lanes>
  [[gnu::noinline]] void stageWindows(const Key *keys) const {
    int64_t first = sources[2].begin, count = sources[2].size();
    if constexpr (N > 1)
      if (count < N)
        return stageWindows<Key, (N > 4 ? N / 2 : 1)>(keys);
    // Copies, which the compiler knows that no store can change.
    const Target to = stage;
    const float *values = pass.source.values, *weights = pass.maps[2].weights;
    const int64_t rows = sources[1].size(),
                  fromPitch = pass.sourceGrid.pitch[1], toPitch = grid.pitch[1];
    for (int64_t plane = 0; plane < planes; ++plane)
      for (int64_t d = sources[0].begin; d < sources[0].end; ++d) {
        int64_t from = plane * plan.problem->outputPlane() +
                       pass.sourceGrid.at(d, sources[1].begin, first);
        int64_t at = plane * stagePitch + grid.at(d, sources[1].begin, first);
        for (int64_t h = 0; h < rows; ++h, from += fromPitch, at += toPitch)
          forEachGroup(count, N, [&](int64_t i) {
            Floats<N> value = load<N>(values + from + i);
            if constexpr (std::is_same_v<Key, float>)
              value *= load<N>(weights + first + i);
            else
              store(to.keys + at + i, loadKeys<N>(keys + from + i));
            store(to.values + at + i, value);
          });
      }
  }

  /// Writes to `out` the links of `column`, given those of its row.
  Link *linkColumn(const Link *begin, const Link *end, int64_t column,
                   Link *out) const {
    int64_t shift = window.stride - 1;
    for (const Link *row = begin; row != end; ++row)
      for (int64_t tap = window.kernel; tap-- > 0;)
        if (int64_t start = column + window.padBegin - tap * window.dilation;
            (start & shift) == 0)
          *out++ = {row->offset + (start >> shift), row->weight,
                    row->key + int32_t(plan.labels == Labels::Tap ? tap : 0)};
    return out;
  }

  template <int N, typename Op>
  void reduce(const Op &op) const {
    if constexpr (N > 4)
      if (pass.box[2].size() < N * window.stride)
        return reduce<N / 2>(op);
    auto withPlanes = [&](auto group) {
      if (window.stride == 1)
        return reduceRows<1>(op, std::make_index_sequence<N>(), group);
      reduceRows<2>(op, std::make_index_sequence<N>(), group);
    };
    if (planes < kRowPlanes)
      return withPlanes(std::make_index_sequence<1>());
    withPlanes(std::make_index_sequence<kRowPlanes>());
  }

  /// Takes a lane for each I, and a plane for each P, at a time.
  template <int Stride, typename Op, size_t... I, size_t... P>
  [[gnu::noinline]] void reduceRows(const Op op,
                                    std::index_sequence<I...> lanes,
                                    std::index_sequence<P...>) const {
    constexpr int N = sizeof...(I);
    const Box box = pass.box;
    const auto &[depth, height, width] = pass.maps;
    // A plane index also counts the columns.
    int32_t counts = plan.labels == Labels::Plane ? -1 : 0;
    const Ints<N> columns = Ints<N>{int32_t(I * Stride)...} & counts;
    const Link root{grid.origin, 1, 0};
    const int64_t count = planes, sourcePitch = stagePitch,
                  targetPitch = plan.problem->inputPlane();

    auto reduceVectors = [&](const Link *const *phases, float *row, int64_t at,
                             uint64_t column) __attribute__((always_inline)) {
      Floats<N> sums[Stride][sizeof...(P)];
      for (int phase = 0; phase < Stride; ++phase) {
        uint64_t i = column + phase;
        auto start = op.template start<N>(0);
        if constexpr (!Op::kWeighted)
          start.keyShift = columns + (int32_t(box[2].begin + i) & counts);
        decltype(start) states[] = {(void(P), start)...};
#pragma GCC unroll 1
        for (const Link *link = phases[i % Stride];
             link != phases[i % Stride + 1]; ++link)
          (op.template update<N>(
               states[P], at + P * sourcePitch + i / Stride + link->offset,
               *link),
           ...);
        if constexpr (Op::kWeighted)
          ((sums[phase][P] = states[P]), ...);
        else
          ((sums[phase][P] = states[P].sum), ...);
      }
      for (size_t plane : {P...}) {
        float *to = row + plane * targetPitch + column;
        if constexpr (Stride == 1) {
          store(to, sums[0][plane]);
        } else {
          store(to, interleave<0>(sums[0][plane], sums[1][plane], lanes));
          store(to + N, interleave<1>(sums[0][plane], sums[1][plane], lanes));
        }
      }
    };
    for (int64_t d = box[0].begin; d < box[0].end; ++d) {
      Link *rows = extend<Op::kWeighted>(&root, &root + 1, depth, depth.at(d),
                                         grid.pitch[0], links);
      for (int64_t h = box[1].begin; h < box[1].end; ++h) {
        Link *phases[Stride + 1] = {extend<Op::kWeighted>(
            links, rows, height, height.at(h), grid.pitch[1], rows)};
        for (int phase = 0; phase < Stride; ++phase)
          phases[phase + 1] =
              linkColumn(rows, phases[0], box[2].begin + phase, phases[phase]);
        float *row =
            pass.target.values + pass.targetGrid.at(d, h, box[2].begin);
        forEachGroup(count, sizeof...(P), [&](int64_t plane) {
          forEachGroup(box[2].size(), int64_t(N) * Stride, [&](int64_t column) {
            reduceVectors(phases, row + plane * targetPitch,
                          plane * sourcePitch, column);
          });
        });
      }
    }
  }

  const Plan &plan;
  const Window &window;
  const Pass &pass;
  int64_t planes;
  Box sources;
  Target stage;
  Link *links;
  /// Where the windows of a plane are in the stage, and where the next plane's.
  Grid grid;
  int64_t stagePitch = 0;
};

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

#endif // POOLIR_LIB_RUNTIME_KERNELS_ROWS_H
