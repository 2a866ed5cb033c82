//===- Gather.h - The loop nest of every reduction --------------*- C++ -*-===//
//
// Each target is reduced in registers and stored once. A lane sees the same
// operations in the same order wherever it falls in a vector or a tile.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_GATHER_H
#define POOLIR_LIB_RUNTIME_KERNELS_GATHER_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// Independent vectors in flight, which also share the cost of the loops.
inline constexpr int64_t kUnroll = 4;

/// Where a vector is within its run, or the distance between two vectors.
struct Offsets {
  int64_t source = 0;
  int64_t target = 0;
  int64_t key = 0;

  Offsets plus(int64_t times, const Offsets &step) const {
    return {source + times * step.source, target + times * step.target,
            key + times * step.key};
  }
};

/// Evenly spaced pixels that share a list of links.
struct Run {
  const Link *links;
  const Link *linksEnd;
  int64_t target;
  int64_t pixels;
  int64_t lanes;
  Offsets pixelStep;
  bool streams;
};

/// Takes the links in [begin, end) into each state I.
template <int N, typename Op, typename State, size_t... I>
[[gnu::always_inline]] inline void
updateStates(const Op &op, State *states, const Link *begin, const Link *end,
             Offsets first, Offsets step, std::index_sequence<I...>) {
#pragma GCC unroll 1
  for (const Link *link = begin; link != end; ++link)
    (op.template update<N>(states[I], first.plus(I, step).source + link->offset,
                           *link),
     ...);
}

/// Reduces one vector of N lanes for each I.
template <int N, typename Op, size_t... I>
[[gnu::always_inline]] inline void
reduceVectors(const Op &op, const Run &run, Offsets first, Offsets step,
              std::index_sequence<I...> vectors) {
  decltype(op.template start<N>(0)) states[] = {
      op.template start<N>(int32_t(first.plus(I, step).key))...};
  updateStates<N>(op, states, run.links, run.linksEnd, first, step, vectors);
  if (kIsWidest<N> && run.streams)
    (op.template finish<N, kIsWidest<N>>(states[I], first.plus(I, step).target),
     ...);
  else
    (op.template finish<N, false>(states[I], first.plus(I, step).target), ...);
}

/// Reduces `count` vectors that are `step` apart.
template <int N, typename Op>
[[gnu::always_inline]] inline void reduceLine(const Op &op, const Run &run,
                                              Offsets at, Offsets step,
                                              int64_t count) {
  for (; count >= kUnroll; count -= kUnroll, at = at.plus(kUnroll, step))
    reduceVectors<N>(op, run, at, step, std::make_index_sequence<kUnroll>());
  for (; count > 0; --count, at = at.plus(1, step))
    reduceVectors<N>(op, run, at, step, std::make_index_sequence<1>());
}

/// Calls `body` with copies that no store can seem to change. Where windows do
/// not overlap there is one link, which then needs no loop.
template <typename Op, typename Body>
[[gnu::always_inline]] inline void withCopies(Op op, Run run, Body body) {
  if (run.linksEnd != run.links + 1)
    return body(op, run);
  const Link only = *run.links;
  run.links = &only;
  run.linksEnd = &only + 1;
  body(op, run);
}

// In both orders, a last partial vector is moved back to end where the lanes
// end.

template <int N, typename Op>
[[gnu::noinline]] void reduceAlongLanes(const Op &givenOp,
                                        const Run &givenRun) {
  withCopies(givenOp, givenRun,
             [](const Op &op, const Run &run) __attribute__((always_inline)) {
               Offsets at{0, run.target};
               for (int64_t i = 0; i < run.pixels;
                    ++i, at = at.plus(1, run.pixelStep)) {
                 reduceLine<N>(op, run, at, {N, N}, uint64_t(run.lanes) / N);
                 if (run.lanes % N != 0)
                   reduceLine<N>(op, run, at.plus(run.lanes - N, {1, 1}), {},
                                 1);
               }
             });
}

template <int N, typename Op>
[[gnu::noinline]] void reduceAlongPixels(const Op &givenOp,
                                         const Run &givenRun) {
  withCopies(givenOp, givenRun,
             [](const Op &op, const Run &run) __attribute__((always_inline)) {
               for (int64_t next = 0; next < run.lanes; next += N) {
                 int64_t lane = minOf(next, run.lanes - N);
                 reduceLine<N>(op, run, {lane, run.target + lane},
                               run.pixelStep, run.pixels);
               }
             });
}

template <int Lanes, typename Op>
void reduceRun(const Op &op, Run run) {
  if (run.pixelStep.source == run.lanes && run.pixelStep.target == run.lanes &&
      run.pixelStep.key == 0)
    run.lanes *= std::exchange(run.pixels, 1);
  if (run.lanes >= minOf(run.pixels, kUnroll) * Lanes)
    reduceAlongLanes<Lanes>(op, run);
  else if (run.lanes >= Lanes)
    reduceAlongPixels<Lanes>(op, run);
  else if (run.lanes >= kMaxLanes)
    reduceAlongPixels<std::min(Lanes, kMaxLanes)>(op, run);
  else if (run.lanes >= 4)
    reduceAlongPixels<4>(op, run);
  else
    reduceAlongPixels<1>(op, run);
}

/// Writes to `out` each of the links in [begin, end) continued along one more
/// axis, in row-major order. Returns the end of what it wrote.
template <bool Weighted>
[[gnu::always_inline]] inline Link *extend(const Link *begin, const Link *end,
                                           const AxisMap &map, const Links &own,
                                           int64_t pitch, Link *out) {
  int64_t step = map.step * pitch, labelStep = map.labelStep;
  for (const Link *link = begin; link != end; ++link) {
    const Link base = *link;
    int64_t offset = base.offset + own.first * pitch, label = own.label;
#pragma GCC unroll 1
    for (int32_t i = own.count; i > 0;
         --i, ++out, offset += step, label += labelStep) {
      out->offset = offset;
      if constexpr (Weighted)
        out->weight = base.weight * map.weights[label];
      else
        out->key = base.key + int32_t(label);
    }
  }
  return out;
}

template <int Lanes, typename Op>
[[gnu::noinline]] void gather(const Op &op, const Pass &pass,
                              const Scratch &scratch) {
  constexpr bool kWeighted = Op::kWeighted;
  const auto &[depth, height, width] = pass.maps;
  const int64_t *pitch = pass.sourceGrid.pitch;
  const Link root{pass.sourceGrid.origin, 1, 0};
  Offsets pixelStep{width.shift * pitch[2],
                    width.period * pass.targetGrid.pitch[2], width.labelShift};
  int64_t period = width.period, end = pass.box[2].end;

  for (int64_t d = pass.box[0].begin; d < pass.box[0].end; ++d) {
    Link *slices = scratch.links;
    Link *rows = extend<kWeighted>(&root, &root + 1, depth, depth.at(d),
                                   pitch[0], slices);
    for (int64_t h = pass.box[1].begin; h < pass.box[1].end; ++h) {
      Link *links =
          extend<kWeighted>(slices, rows, height, height.at(h), pitch[1], rows);
      for (int64_t w = pass.box[2].begin; w < end;) {
        int64_t length = minOf(width.at(w).run, end - w);
        for (int64_t phase = 0; phase < minOf(period, length); ++phase) {
          Link *linksEnd = extend<kWeighted>(
              rows, links, width, width.at(w + phase), pitch[2], links);
          int64_t pixels =
              length == 1 || period == 1
                  ? length
                  : uint32_t(length - phase - 1) / uint32_t(period) + 1;
          reduceRun<Lanes>(op, {links, linksEnd,
                                pass.targetGrid.at(d, h, w + phase), pixels,
                                pass.lanes, pixelStep, pass.streams});
        }
        w += length;
      }
    }
  }
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_GATHER_H
