//===- Rows.h - Gradients whose lanes run along a row -----------*- C++ -*-===//
//
// Windows.h surrounds a tile's windows with zeros. Targets that lie whole
// strides apart then have the same links, on every axis and at the borders too.
// So each such set is linked once, and summed by the loops of Groups.h.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_ROWS_H
#define POOLIR_LIB_RUNTIME_KERNELS_ROWS_H

#include "Groups.h"
#include "Reductions.h"
#include "Windows.h"

namespace poolir::rt {
namespace {

/// The sum of sources that have their weights already.
struct PlainSum : Sum<float> {
  template <int N>
  void update(Floats<N> &sum, int64_t at, const Link & /*link*/) const {
    sum += load<N>(values + at);
  }
};

template <int Lanes>
class Rows {
public:
  /// `pass` is that of the first of `planes` planes.
  Rows(const Plan &plan, const Pass &pass, int64_t planes,
       const Scratch &scratch)
      : plan(plan), axes(plan.problem->axes), pass(pass), planes(planes),
        links(scratch.links),
        windows(windowsOf<Lanes>(plan, pass, planes, scratch.stages[0])) {}

  void run() const {
    const Source &source = windows.source;
    if (plan.reduction == Reduction::Sum)
      reduce(PlainSum{{source.values, nullptr}});
    else if (source.keyBytes == sizeof(uint8_t))
      reduce(Route<uint8_t, Lanes>{
          source.values, static_cast<const uint8_t *>(source.keys), nullptr});
    else
      reduce(Route<int32_t, Lanes>{
          source.values, static_cast<const int32_t *>(source.keys), nullptr});
  }

private:
  template <int Stride = 1, int N = Lanes, typename Op>
  void reduce(const Op &op) const {
    if constexpr (Stride < kMaxRowStride)
      if (axes[2].window.stride > Stride)
        return reduce<Stride + 1, N>(op);
    if constexpr (N > 4 && !kIsWidest<N>)
      if (pass.box[2].size() < int64_t(N) * Stride)
        return reduce<Stride, N / 2>(op);
    reducePhases(op, N, reduceLines<N, Stride, Op>);
  }

  /// Takes the rows one phase at a time, because those have the same links.
  template <typename Op>
  [[gnu::noinline]] void reducePhases(const Op &op, int64_t lanes,
                                      void (*kernel)(const Op &,
                                                     const Groups &)) const {
    const Box &box = pass.box;
    const Link root{windows.grid.origin, 1, 0};
    auto phasesEnd = [&](int axis) {
      return minOf(box[axis].end, box[axis].begin + axes[axis].window.stride);
    };
    int64_t size = lanes * axes[2].window.stride;
    int64_t whole = box[2].size() / size, left = box[2].size() % size;
    for (int64_t d = box[0].begin; d < phasesEnd(0); ++d) {
      Link *rows = link(&root, &root + 1, 0, d, links);
      for (int64_t h = box[1].begin; h < phasesEnd(1); ++h) {
        Link *end = link(links, rows, 1, h, rows);
        if (whole > 0)
          kernel(op, groupsAt({d, h, box[2].begin},
                              {whole, {lanes, size, size}}, size, rows, end));
        // Without masks, the last group moves back.
        if (left > 0)
          kernel(op,
                 groupsAt({d, h, box[2].end - (kIsWidest<Lanes> ? left : size)},
                          {1, {}}, left, rows, end));
      }
    }
  }

  /// Writes to `out` each of the links in [begin, end), continued to the
  /// windows that hold `position` of `axis`. Returns the end of what it wrote.
  Link *link(const Link *begin, const Link *end, int axis, int64_t position,
             Link *out) const {
    const Window &window = axes[axis].window;
    Range around = windowsAround(window, {position, position + 1});
    for (int64_t index = around.begin; index < around.end; ++index) {
      auto reach = uint32_t(position + window.padBegin - index * window.stride);
      uint32_t tap = reach / uint32_t(window.dilation);
      if (tap * window.dilation != reach)
        continue;
      for (const Link *each = begin; each != end; ++each)
        *out++ = {each->offset + index * windows.grid.pitch[axis], 1,
                  plan.labels == Labels::Tap
                      ? int32_t(each->key * window.kernel + tap)
                      : 0};
    }
    return out;
  }

  /// The groups of `columns` columns from `first` on, whose rows have the links
  /// in [rows, end). Their own links are written after those.
  Groups groupsAt(const std::array<int64_t, kAxes> &first, const Line &along,
                  int64_t columns, const Link *rows, Link *end) const {
    const Box &box = pass.box;
    const Grid &grid = pass.targetGrid;
    auto lineOf = [&](int axis) {
      int64_t stride = axes[axis].window.stride,
              step = stride * grid.pitch[axis];
      return Line{ceilDiv(box[axis].end - first[axis], stride),
                  {windows.grid.pitch[axis], step, step}};
    };
    int64_t at = grid.at(first[0], first[1], first[2]),
            pitch = plan.problem->inputPlane();
    int64_t extent = (planes - 1) * pitch +
                     grid.at(box[0].end - 1, box[1].end - 1, box[2].end) -
                     grid.at(box[0].begin, box[1].begin, box[2].begin);
    Groups groups{
        {end},
        {{planes, {windows.planePitch, pitch, 0}}, lineOf(0), lineOf(1), along},
        pass.target.values + at,
        columns,
        extent,
        at - grid.origin,
        plan.labels == Labels::Plane ? -1 : 0,
        pass.streams};
    Link *next = end;
    for (int64_t phase = 0; phase < axes[2].window.stride; ++phase)
      groups.phases[phase + 1] = next =
          link(rows, end, 2, first[2] + phase, next);
    for (int line = 0; line < kAxes; ++line)
      if (groups.lines[line].count > groups.lines[line + 1].count)
        std::swap(groups.lines[line], groups.lines[line + 1]);
    return groups;
  }

  const Plan &plan;
  const Axis *axes;
  const Pass &pass;
  int64_t planes;
  Link *links;
  Windows windows;
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_ROWS_H
