//===- Sources.cpp - Filling a scan's line --------------------------------===//

#include "Emit/Padding.h"
#include "Kernels/Backward/Shares.h"
#include "Kernels/Nest/Margins.h"
#include "Kernels/Scan/Scanner.h"

namespace poolir {
using namespace arith;

/// It may fill less than a vector too much, after the elements or before them.
void Scanner::fillIdentity(const Span &elements, bool isBackward) const {
  Lanes lanes{kernel.plan.width};
  forRange(b, {0, ceilDiv(elements.size(), lanes.count)},
           [&](const Index &vector) {
             line.store(b, lanes, reduction.identity(lanes),
                        isBackward ? elements.end - (vector + 1) * lanes.count
                                   : elements.begin + vector * lanes.count);
           });
}

/// A number for each tap at `place` that grows in row-major order within any
/// window: its position in the plane, or its tap number as if the tile were one
/// window.
Value Scanner::indexAt(const Place &place, int64_t pixels,
                       ArrayRef<Step> steps) const {
  bool byTap = kernel.problem.numbersTaps();
  Index row = 0;
  for (auto [axis, step, position] :
       llvm::zip(kernel.leadingAxes(), steps, place.position))
    row = row + (byTap ? step.number : position) * axis.indexWeight;
  Type i32 = b.getI32Type();
  Value columns =
      (place.position.back() - (byTap ? reach.begin : 0)).value(b, i32);
  if (pixels > 1)
    columns = apply<AddIOp>(b, columns, pixelNumbers(kernel, pixels));
  if (byTap)
    columns = apply<DivUIOp>(b, columns, axes.back().window.dilation);
  return splat(b, place.lanes, apply<AddIOp>(b, columns, row.value(b, i32)));
}

/// Puts the shares of `pixels` windows into the line, with zeros between them.
void Scanner::storeSpaced(Value shares, const Index &offset,
                          int64_t pixels) const {
  int64_t spacing = axes.back().spacing, count = pixels * pitch;
  if (spacing > kMaxShuffledStride) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      store(b, {pitch},
            shuffle(b, shares, pitch,
                    [&](int64_t lane) { return pixel * pitch + lane; }),
            line.values, offset + pixel * spacing * pitch);
    return;
  }
  for (int64_t first = 0; first < spacing * count; first += count)
    store(b, {count},
          shuffle(b, {shares, floatLike(b, shares, 0)}, count,
                  [&](int64_t lane) {
                    int64_t pixel = (first + lane) / pitch;
                    return pixel % spacing
                               ? count + lane
                               : pixel / spacing * pitch + lane % pitch;
                  }),
          line.values, offset + first);
}

/// The `elements` at `place` of a forward op's input, as the line holds them.
Partial Scanner::takeIn(Value elements, const Place &place, int64_t pixels,
                        ArrayRef<Step> steps) const {
  return ranks ? ranks->encode(elements, indexAt(place, pixels, steps))
               : kernel.reduction().widen(elements);
}

void Scanner::loadMargins(ArrayRef<Source> row, ArrayRef<Step> steps) const {
  auto read = [&](const Source &column, const Index &channel, Lanes lanes) {
    SmallVector<Source, 3> sources(row);
    sources.push_back(column);
    return Bundle{{kernel.read(outer, sources, channel, lanes)}};
  };
  auto write = [&](const Bundle &elements, const Place &place, int64_t pixels) {
    const Index &column = place.position.back();
    Place inRow = Place::inRow(outer, positionsOf(row), column, place.channel,
                               place.lanes);
    line.store(b, place.lanes,
               takeIn(elements.front().value, inRow, pixels, steps),
               offsetOf(column) + place.channel - channels.begin);
  };
  fillMargins(kernel, reach, filled, channels, read, write);
}

void Scanner::copyMargins() const {
  fillMargins(
      kernel, reach, filled, channels,
      [&](const Source &source, const Index &channel, Lanes lanes) {
        return Bundle{line.load(
            b, lanes, offsetOf(source.position) + channel - channels.begin)};
      },
      [&](const Bundle &copy, const Place &place, int64_t) {
        line.store(b, place.lanes, copy.front(),
                   offsetOf(place.position.back()) + place.channel -
                       channels.begin);
      });
}

void Scanner::loadSources(ArrayRef<Source> row, ArrayRef<Step> steps) const {
  int64_t spacing = axes.back().spacing;
  Span sources{ceilDiv(filled.begin, spacing), ceilDiv(filled.end, spacing)};
  kernel.forEachPlace(
      outer, positionsOf(row), sources, channels,
      [&](const Place &place, int64_t pixels) {
        Partial source;
        if (kernel.isForward()) {
          source = takeIn(readOrPad(b, kernel.problem, row, place.lanes,
                                    [&] { return kernel.read(place); }),
                          place, pixels, steps);
        } else {
          auto covers =
              llvm::map_to_vector<3>(place.position, [](const Index &window) {
                return Cover{window, 0, 0, {}};
              });
          source =
              readShare(kernel, reduction,
                        {outer, pixels, place.channel, place.lanes}, covers);
        }
        Index offset = offsetOf(place.position.back() * spacing) +
                       place.channel - channels.begin;
        if (spacing == 1 || pixels == 1)
          return line.store(b, place.lanes, source, offset);
        storeSpaced(source.value, offset, pixels);
      });
}

/// Whether `step` is at a source of its axis, and not between or around them.
Value Scanner::hasSource(size_t level, const Step &step) const {
  const ScanAxis &axis = axes[level];
  Index position = axis.start(tile[level].begin) + step.offset;
  return both(
      b,
      both(b, isLess(b, axis.valid.begin - 1, position),
           isLess(b, position, axis.valid.end)),
      isLess(b, position - floorDiv(position, axis.spacing) * axis.spacing, 1));
}

/// Fills the line from the row at `steps`, if there is one.
void Scanner::loadLine(ArrayRef<Step> steps) const {
  SmallVector<Source, 2> row;
  Value exists;
  for (auto [level, step] : llvm::enumerate(steps)) {
    const ScanAxis &axis = axes[level];
    row.push_back(
        {floorDiv(axis.start(tile[level].begin) + step.offset, axis.spacing)});
    exists = both(b, exists, hasSource(level, step));
  }
  ifElse(
      b, exists,
      [&] {
        if (axes.back().spacing > 1)
          fillIdentity({offsetOf(filled.begin), offsetOf(filled.end)});
        for (auto [source, scanned, axis] :
             llvm::zip(row, axes, kernel.shape.axes))
          if (scanned.isPadded)
            source = axis.source(b, source.position);
        loadSources(row, steps);
        if (loadsMargins)
          loadMargins(row, steps);
        if (scansLineFirst)
          reduceLine();
      },
      [&] { fillIdentity(rowElements()); });
}

} // namespace poolir
