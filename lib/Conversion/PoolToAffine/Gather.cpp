//===- Gather.cpp - A gradient, seen from the input -----------------------===//
//
// Columns one stride apart are the same taps of neighbouring windows. So in the
// interior a cell of `stride` columns has a fixed pattern of taps, and a vector
// holds the same column of neighbouring cells.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/Pixels.h"
#include "Emit/Derivative.h"
#include "Emit/Elements.h"
#include "Emit/Point.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

/// The most windows around a position that are written out, not looped over.
constexpr int64_t kMaxUnrolledCovers = 5;

namespace {
/// A window that may hold some position as a tap.
struct Cover {
  /// Always one that can be read.
  Index window;
  Index tap;
  /// Null if it is sure to.
  Value holds;
};

/// The windows around one position of an axis.
class AxisCovers {
public:
  /// In the `interior`, all windows that could hold the position exist.
  AxisCovers(const Reduction &sum, const Axis &axis, const Index &position,
             bool interior);

  Value add(Lanes lanes, function_ref<Value(const Cover &)> share) const;

private:
  Cover locate(const Index &window) const;

  const Reduction &sum;
  const Axis &axis;
  Index position;
  SmallVector<Cover, 0> covers;
  std::optional<Span> looped;
};

class GatherEmitter {
public:
  GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                const Reduction &sum, ArrayRef<Index> outer,
                ArrayRef<Index> row, const Span &channels);

  void emitColumns(const Span &columns) const;

private:
  /// The lanes being computed: `pixels` columns, a stride apart.
  struct Place {
    Index column;
    int64_t pixels;
    Index channel;
    Lanes lanes;
  };

  Value expectedIndex(const Place &place, ArrayRef<Cover> covers) const;
  Value share(const Place &place, ArrayRef<Cover> covers) const;
  Value addShares(const Place &place, const AxisCovers &last,
                  ArrayRef<Cover> outerCovers = {}) const;
  void finish(const Index &column, const Index &channel, Lanes lanes,
              Value shares) const;
  void forEachChannel(int64_t pixels,
                      function_ref<void(const Index &, Lanes)> body) const;
  void emitColumn(const Index &column) const;
  void emitCells(const Index &column, int64_t cells) const;
  void emitBroadcast(const Span &columns) const;
  void emitRuns(const Span &columns) const;

  const Kernel &kernel;
  Emitter &b;
  const Reduction &reduction, &sum;
  ArrayRef<Index> outer, row;
  Span channels;
  SmallVector<AxisCovers, 0> leading;
};
} // namespace

AxisCovers::AxisCovers(const Reduction &sum, const Axis &axis,
                       const Index &position, bool interior)
    : sum(sum), axis(axis), position(position) {
  if (axis.isWhole()) {
    covers.push_back({0, position, {}});
    return;
  }
  int64_t most =
      axis.window ? ceilDiv(axis.window->span(), axis.window->stride) : 0;
  if (!axis.window || (!interior && most > kMaxUnrolledCovers)) {
    looped = axis.covering({position, position + 1});
    return;
  }
  Emitter &b = sum.b;
  Index last = floorDiv(position + axis.padBegin, axis.window->stride);
  for (int64_t back = most; back-- > 0;) {
    Index window = last - back;
    Cover cover = locate(window);
    if (!interior) {
      cover.holds =
          both(b, cover.holds,
               both(b, isLess(b, -1, window), isLess(b, window, axis.output)));
      cover.window = clampTo(window, Index(0), axis.output - 1);
    }
    if (cover.holds && matchPattern(cover.holds, m_One()))
      cover.holds = {};
    if (!cover.holds || !matchPattern(cover.holds, m_Zero()))
      covers.push_back(cover);
  }
}

Cover AxisCovers::locate(const Index &window) const {
  Index offset = position - axis.start(window);
  Cover cover{window, floorDiv(offset, axis.dilation()), {}};
  Emitter &b = sum.b;
  if (axis.dilation() > 1)
    cover.holds = isLess(b, offset - cover.tap * axis.dilation(), 1);
  if (!looped && axis.window->span() % axis.window->stride != 0)
    cover.holds = both(b, cover.holds, isLess(b, offset, axis.window->span()));
  return cover;
}

Value AxisCovers::add(Lanes lanes,
                      function_ref<Value(const Cover &)> share) const {
  auto masked = [&](const Cover &cover) {
    Partial partial{share(cover)};
    return cover.holds ? sum.keepIf(cover.holds, partial) : partial;
  };
  if (looped)
    return reduceRange(sum, *looped, lanes, 1,
                       [&](const Index &window) {
                         return Bundle{masked(locate(window))};
                       })
        .front()
        .value;
  if (covers.empty())
    return sum.identity(lanes).value;
  return sum.combine(llvm::map_to_vector(covers, masked), false).value;
}

GatherEmitter::GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                             const Reduction &sum, ArrayRef<Index> outer,
                             ArrayRef<Index> row, const Span &channels)
    : kernel(kernel), b(kernel.b), reduction(reduction), sum(sum), outer(outer),
      row(row), channels(channels) {
  for (auto [axis, position] : llvm::zip_equal(kernel.leadingAxes(), row))
    leading.emplace_back(sum, axis, position, /*interior=*/false);
}

/// The index that the window of `covers` has if the lanes' elements won it.
Value GatherEmitter::expectedIndex(const Place &place,
                                   ArrayRef<Cover> covers) const {
  bool byTap = kernel.spec.indexEncoding == IndexEncoding::Window;
  Index own = byTap ? covers.back().tap : place.column;
  for (auto [axis, cover, at] : llvm::zip(kernel.leadingAxes(), covers, row))
    own = own + (byTap ? cover.tap : at) * axis.indexWeight;
  Value position = splat(b, place.lanes, own.value(b, b.getI32Type()));
  if (byTap)
    return position;
  if (place.pixels > 1)
    position = apply<arith::AddIOp>(
        b, position,
        pixelNumbers(kernel, place.pixels, kernel.lastAxis().window->stride));
  return encodeIndex(b, kernel.problem, kernel.shape, position,
                     tensorPlace(kernel, outer, place.channel, place.lanes),
                     {});
}

Value GatherEmitter::share(const Place &place, ArrayRef<Cover> covers) const {
  auto window = llvm::map_to_vector(
      covers, [](const Cover &cover) { return cover.window; });
  auto read = [&](const View &view) {
    return load(b, place.lanes, view.flat,
                view.at(outer, window) + place.channel);
  };
  Value gradient = widenFloat(b, read(kernel.pooled), reduction.nativeF16);
  if (kernel.spec.kind == Kind::Lp)
    return gradient;
  if (kernel.spec.selects()) {
    Value index = widenIndex(b, read(kernel.indices));
    Value won = compare(b, arith::CmpIPredicate::eq, index,
                        expectedIndex(place, covers));
    return blend(b, won, gradient, floatLike(b, gradient, 0));
  }
  WindowCounts counts = countTaps(b, kernel.spec, kernel.leadingAxes(),
                                  ArrayRef(window).drop_back());
  counts.factors.append(
      PixelGroup(kernel, window.back(), place.pixels).counts.factors);
  return windowShare(reduction, gradient, counts, {});
}

Value GatherEmitter::addShares(const Place &place, const AxisCovers &last,
                               ArrayRef<Cover> outerCovers) const {
  bool isLast = outerCovers.size() == leading.size();
  return (isLast ? last : leading[outerCovers.size()])
      .add(place.lanes, [&](const Cover &cover) {
        SmallVector<Cover, 3> covers(outerCovers);
        covers.push_back(cover);
        return isLast ? share(place, covers) : addShares(place, last, covers);
      });
}

void GatherEmitter::finish(const Index &column, const Index &channel,
                           Lanes lanes, Value shares) const {
  auto offsetIn = [&](const View &view) {
    return view.at(outer, row) + column * view.axisStrides.back() + channel;
  };
  Value tap;
  if (kernel.spec.kind == Kind::Lp)
    tap = load(b, lanes, kernel.savedInput.flat, offsetIn(kernel.savedInput));
  store(b, lanes, finishGradient(reduction, shares, tap), kernel.image.flat,
        offsetIn(kernel.image));
}

void GatherEmitter::forEachChannel(
    int64_t pixels, function_ref<void(const Index &, Lanes)> body) const {
  if (kernel.packsPixels())
    body(0, kernel.pixelLanes(pixels));
  else
    kernel.forEachVector(channels, kernel.plan.getUnroll(), body);
}

void GatherEmitter::emitColumn(const Index &column) const {
  AxisCovers covers(sum, kernel.lastAxis(), column, /*interior=*/false);
  forEachChannel(1, [&](const Index &channel, Lanes lanes) {
    finish(column, channel, lanes,
           addShares({column, 1, channel, lanes}, covers));
  });
}

void GatherEmitter::emitCells(const Index &column, int64_t cells) const {
  int64_t stride = kernel.lastAxis().window->stride;
  SmallVector<AxisCovers, 0> phases;
  for (int64_t phase = 0; phase < stride; ++phase)
    phases.emplace_back(sum, kernel.lastAxis(), column + phase,
                        /*interior=*/true);
  forEachChannel(cells, [&](const Index &channel, Lanes lanes) {
    Values sums;
    for (auto [phase, covers] : llvm::enumerate(phases))
      sums.push_back(
          addShares({column + int64_t(phase), cells, channel, lanes}, covers));
    int64_t inner = kernel.problem.inner;
    for (int64_t piece = 0; piece < stride; ++piece) {
      auto source = [&](int64_t lane) {
        int64_t pixel = piece * cells + lane / inner;
        return (pixel % stride * cells + pixel / stride) * inner + lane % inner;
      };
      finish(column + piece * cells, channel, lanes,
             cells > 1 && stride > 1 ? shuffle(b, sums, lanes.count, source)
                                     : sums[piece]);
    }
  });
}

/// The same windows hold all of `columns`, which therefore get the same shares.
void GatherEmitter::emitBroadcast(const Span &columns) const {
  int64_t inner = kernel.problem.inner;
  Value shares = addShares(
      {columns.begin, 1, 0, kernel.pixelLanes(1)},
      AxisCovers(sum, kernel.lastAxis(), columns.begin, /*interior=*/false));
  forEachGroup(
      b, columns, kernel.pixelWidths(columns.size()),
      [&](const Index &column, int64_t pixels) {
        Lanes lanes = kernel.pixelLanes(pixels);
        finish(column, 0, lanes,
               inner == 1 ? splat(b, lanes, shares)
                          : shuffle(b, shares, lanes.count, [&](int64_t lane) {
                              return lane % inner;
                            }));
      });
}

/// Splits the row wherever a dense window begins or ends.
void GatherEmitter::emitRuns(const Span &columns) const {
  const Axis &axis = kernel.lastAxis();
  if (axis.isWhole())
    return emitBroadcast(columns);
  forEachStep(b, columns, [&](const Index &column) {
    Span windows = axis.covering({column, column + 1});
    Index change = minOf(axis.reach({windows.begin, windows.begin + 1}).end,
                         axis.start(windows.end));
    Index length = minOf(maxOf(change - column, 1), columns.end - column)
                       .pinned(1, kMaxExtent);
    emitBroadcast({column, column + length});
    return length;
  });
}

void GatherEmitter::emitColumns(const Span &columns) const {
  const Axis &axis = kernel.lastAxis();
  int64_t unrolled = kernel.packsPixels() ? kernel.maxUnrolledGroups() : 1;
  auto emitEach = [&](const Span &range) {
    forEachGroup(
        b, range, 1, [&](const Index &column, int64_t) { emitColumn(column); },
        unrolled);
  };
  if (axis.isWhole() || kernel.plan.getStrategy() != Strategy::Direct) {
    bool hasRuns =
        kernel.packsPixels() && !kernel.spec.selects() && axis.dilation() == 1;
    return hasRuns ? emitRuns(columns) : emitEach(columns);
  }

  // Cell q starts at column q * stride - shift, which makes its phase constant.
  const Window &window = *axis.window;
  Index shift = axis.padBegin.isConstant() ? 0 : axis.padBegin;
  int64_t pad = (axis.padBegin - shift).low(), stride = window.stride;
  int64_t earliest = ceilDiv(pad - window.span() + 1, stride);
  int64_t latest = floorDiv(pad + stride - 1, stride);
  Span cells{
      maxOf(ceilDiv(columns.begin + shift, stride), -earliest),
      minOf(floorDiv(columns.end + shift, stride), axis.output - latest)};
  cells.end = maxOf(cells.end, cells.begin);
  auto columnOf = [&](const Index &cell) { return cell * stride - shift; };
  emitEach({columns.begin, minOf(columnOf(cells.begin), columns.end)});
  forEachGroup(
      b, cells,
      kernel.packsPixels() ? kernel.pixelWidths(cells.size())
                           : SmallVector<int64_t>{1},
      [&](const Index &cell, int64_t count) {
        emitCells(columnOf(cell), count);
      },
      unrolled);
  emitEach({columnOf(cells.end), columns.end});
}

void emitGather(Kernel &kernel) {
  PlanAttr plan = kernel.plan;
  if (plan.getStrategy() == Strategy::Window)
    kernel.mergeWholeAxes();
  Problem summed = kernel.problem;
  summed.spec.kind = Kind::Avg;
  summed.spec.nan = NanMode::Propagate;
  Reduction sum(kernel.b, summed, plan, /*withIndices=*/false);
  Reduction reduction(kernel.b, kernel.problem, plan, /*withIndices=*/false);

  Tiling columns(kernel.lastAxis().input, plan.getColumnTile());
  SmallVector<Index> counts = {columns.count};
  counts.append(kernel.shape.outer);
  for (const Axis &axis : kernel.leadingAxes())
    counts.push_back(axis.input);
  kernel.forEachTask(counts, [&](Task &task) {
    task.enter(1, [&](ArrayRef<Index> columnTile) {
      Span tile = columns.tile(columnTile[0]);
      task.enterRest([&](ArrayRef<Index> at) {
        size_t outer = kernel.shape.outer.size();
        GatherEmitter(kernel, reduction, sum, at.take_front(outer),
                      at.drop_front(outer), {0, kernel.shape.inner})
            .emitColumns(tile);
      });
    });
  });
}

} // namespace poolir
