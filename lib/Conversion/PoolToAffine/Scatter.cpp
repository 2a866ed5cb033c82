//===- Scatter.cpp - A gradient, sent by index ----------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/Indices.h"
#include "Conversion/PoolToAffine/Pixels.h"
#include "Emit/Point.h"
#include "Schedule/Schedule.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// Whether `at` is a tap of the window that begins at `start`.
static Value isTap(Emitter &b, const Axis &axis, Value at, Value start,
                   Value span) {
  Value offset = apply<SubIOp>(b, at, start);
  Value inside = compare(b, CmpIPredicate::ult, offset, span);
  if (axis.dilation() == 1)
    return inside;
  return both(b, inside,
              isBelow(b, apply<RemUIOp>(b, offset, axis.dilation()), 1));
}

namespace {
/// The part of the image that one step of a task owns.
struct OwnedRegion {
  ArrayRef<Index> outer;
  Span rows, channels;
};
} // namespace

/// Adds the gradients of the windows of `group` in `row`.
static void scatterLanes(const Kernel &kernel, const OwnedRegion &region,
                         ArrayRef<Index> row, const PixelGroup &group,
                         const Index &channel, Lanes lanes) {
  Emitter &b = kernel.b;
  Type i32 = b.getI32Type();
  SmallVector<Index> window(row);
  window.push_back(group.first);
  auto read = [&](const View &view) {
    return load(b, lanes, view.flat, view.at(region.outer, window) + channel);
  };
  Values starts;
  for (auto [axis, index] : llvm::zip(kernel.leadingAxes(), row))
    starts.push_back(axis.start(index).value(b, i32));
  starts.push_back(group.starts);

  Value index = widenIndex(b, read(kernel.indices)), isValid;
  if (kernel.spec.indexEncoding == IndexEncoding::Tensor) {
    Value zero = constant(b, lanes, b.getI32IntegerAttr(0));
    Value base =
        encodeIndex(b, kernel.problem, kernel.shape, zero,
                    tensorPlace(kernel, region.outer, channel, lanes), {});
    Values parts = unflatten(b, apply<SubIOp>(b, index, base),
                             {0, kernel.shape.inner.within(1)});
    index = parts[0];
    isValid = isBelow(b, parts[1], 1);
  }
  Decoded decoded = decode(kernel, index, starts);
  isValid = both(b, isValid, decoded.isValid);
  for (auto [axis, at, start, first] :
       llvm::zip_equal(kernel.shape.axes, decoded.position, starts, window)) {
    if (kernel.spec.indexEncoding == IndexEncoding::Window)
      break;
    Value span = &axis == &kernel.lastAxis() && group.sizes
                     ? group.sizes
                     : axis.reach({first, first + 1}).size().value(b, i32);
    isValid = both(b, isValid, isTap(b, axis, at, start, span));
  }
  Value &top = decoded.position.front();
  top = apply<SubIOp>(b, top, region.rows.begin.value(b, i32));
  if (!region.rows.begin.is(0) ||
      !(region.rows.end - kernel.shape.axes.front().input).is(0))
    isValid = both(b, isValid, isBelow(b, top, region.rows.size()));

  // Other lanes add -0, which changes nothing, to the region's first pixel.
  Index reach = kernel.image.axisStrides.front() * region.rows.size().high();
  Type type =
      kernel.isContiguous && reach.high() <= INT32_MAX ? i32 : b.getI64Type();
  Value offsets = constant(b, lanes, b.getZeroAttr(type)), none = offsets;
  for (auto [at, stride] :
       llvm::zip(decoded.position, kernel.image.axisStrides))
    offsets = apply<AddIOp>(
        b, offsets,
        apply<MulIOp>(b, convert(b, at, type), stride.value(b, type)));
  offsets = select(b, isValid, offsets, none);
  Value gradients = read(kernel.pooled);
  gradients = select(b, isValid, gradients, floatLike(b, gradients, -0.0));

  Index origin = kernel.image.at(region.outer, region.rows.begin) + channel;
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    auto pick = [&](Value values) {
      return shuffle(b, values, 1, [&](int64_t) { return lane; });
    };
    Index at =
        origin + (kernel.packsPixels() ? lane % kernel.problem.inner : lane) +
        Index(b, IndexCastOp::create(b, b.getIndexType(), pick(offsets)));
    store(
        b, {},
        AddFOp::create(b, load(b, {}, kernel.image.flat, at), pick(gradients)),
        kernel.image.flat, at);
  }
}

/// Covers `range` exactly once with groups of `width`, then ever smaller ones.
static void forEachOnce(Emitter &b, Span range, int64_t width,
                        function_ref<void(const Index &, int64_t)> body) {
  for (int64_t each : groupWidths(range.size(), width)) {
    Index groups = floorDiv(range.size(), each);
    forRange(b, {0, groups}, [&](const Index &group) {
      body(range.begin + group * each, each);
    });
    range.begin = range.begin + groups * each;
  }
}

static void scatterRegion(const Kernel &kernel, const OwnedRegion &region) {
  Emitter &b = kernel.b;
  kernel.zeroRows(region.outer, region.rows, region.channels);
  SmallVector<Span, 0> rows = {kernel.shape.axes.front().covering(region.rows)};
  for (const Axis &axis : kernel.leadingAxes().drop_front())
    rows.push_back({0, axis.output});
  Span columns{0, kernel.lastAxis().output};
  int64_t width = kernel.plan.getWidth();
  forRanges(b, rows, [&](ArrayRef<Index> row) {
    if (kernel.packsPixels())
      return forEachOnce(
          b, columns, pixelsPerVector(width, kernel.problem.inner),
          [&](const Index &first, int64_t pixels) {
            scatterLanes(kernel, region, row, PixelGroup(kernel, first, pixels),
                         0, kernel.pixelLanes(pixels));
          });
    forRange(b, columns, [&](const Index &column) {
      PixelGroup group(kernel, column, 1);
      forEachOnce(b, region.channels, width,
                  [&](const Index &channel, int64_t count) {
                    scatterLanes(kernel, region, row, group, channel, {count});
                  });
    });
  });
}

void emitScatter(const Kernel &kernel) {
  // Here the plan's column tile counts rows of the first axis.
  Tiling rows(kernel.shape.axes.front().input, kernel.plan.getColumnTile());
  Tiling channels(kernel.shape.inner,
                  kernel.packsPixels() ? 0 : kernel.plan.getChannelTile(),
                  kernel.plan.getWidth());
  SmallVector<Index> counts = kernel.shape.outer;
  counts.append({rows.count, channels.count});
  kernel.forEachTask(counts, [&](Task &task) {
    task.enterRest([&](ArrayRef<Index> at) {
      scatterRegion(kernel, {at.drop_back(2), rows.tile(at.end()[-2]),
                             channels.tile(at.back())});
    });
  });
}

} // namespace poolir
