//===- Margins.cpp - The padding of a row in scratch space ----------------===//

#include "Kernels/Nest/Margins.h"

namespace poolir {

Span validColumns(const Axis &axis, const Span &reach, const Span &inside) {
  return {reach.begin, axis.excess() == 0
                           ? reach.end
                           : clampTo(axis.valid().end, inside.end, reach.end)};
}

/// The padding from `column` on. It must not span more than one copy of the
/// input.
static Bundle readPadding(const Kernel &kernel, const Place &place,
                          int64_t pixels, MarginReader read) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  const Index &column = place.position.back();
  if (axis.padMode == PadMode::Constant)
    return read({0, constant(b, {}, b.getBoolAttr(true))}, place.channel,
                place.lanes);
  if (pixels == 1 || axis.padMode == PadMode::Wrap)
    return read(axis.source(b, column), place.channel, place.lanes);

  int64_t inner = kernel.problem.inner;
  int64_t loaded = axis.padMode == PadMode::Edge ? 1 : pixels;
  Bundle sources = read(axis.source(b, column + (pixels - 1)), place.channel,
                        kernel.pixelLanes(loaded));
  if (loaded * inner > 1)
    return shuffleBundles(b, sources, place.lanes.count, [&](int64_t lane) {
      return (loaded - 1 - lane / inner % loaded) * inner + lane % inner;
    });
  for (Partial &partial : sources)
    for (Value *each : {&partial.value, &partial.number})
      *each = *each ? splat(b, place.lanes, *each) : Value();
  return sources;
}

void fillMargins(const Kernel &kernel, const Span &reach, const Span &inside,
                 const Span &channels, MarginReader read, MarginWriter write) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  auto fill = [&](const Index &column, int64_t pixels) {
    auto fillLanes = [&](const Index &channel, Lanes lanes) {
      Place place = Place::inRow({}, {}, column, channel, lanes);
      write(readPadding(kernel, place, pixels, read), place, pixels);
    };
    if (kernel.packsPixels())
      return fillLanes(0, kernel.pixelLanes(pixels));
    kernel.forEachVector(channels, 1, fillLanes);
  };
  auto fillSide = [&](const Span &margin, int64_t pad) {
    if (pad == 0)
      return;
    int64_t pixels = 1;
    if (kernel.packsPixels())
      pixels = std::min<int64_t>(
          pixelsPerVector(kernel.plan.width, kernel.problem.inner),
          llvm::bit_floor<uint64_t>(pad));
    auto fillBy = [&](int64_t width) {
      forEachGroup(b, margin, width, fill, /*maxUnrolled=*/width > 1 ? 2 : 1);
    };
    Value fits = isLess(b, pixels - 1, margin.size());
    if (axis.period)
      fits = both(b, fits, isLess(b, pad, axis.input));
    if (pixels == 1)
      return fillBy(1);
    ifElse(b, fits, [&] { fillBy(pixels); }, [&] { fillBy(1); });
  };
  fillSide({reach.begin, inside.begin}, axis.padBegin.high());
  fillSide({inside.end, validColumns(axis, reach, inside).end},
           std::min(axis.padEnd.high(), axis.overhang));
}

} // namespace poolir
