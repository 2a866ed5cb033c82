//===- Shares.cpp - What a window gives to one tap ------------------------===//

#include "Kernels/Backward/Shares.h"
#include "Emit/Elements.h"
#include "Kernels/Nest/Pixels.h"

namespace poolir {

/// The index that the window of `covers` has if their position won it.
static Value expectedIndex(const Kernel &kernel, const SharePlace &place,
                           ArrayRef<Cover> covers) {
  Emitter &b = kernel.b;
  bool byTap = kernel.spec.indexEncoding == IndexEncoding::Window;
  Index own = 0;
  for (auto [axis, cover] : llvm::zip_equal(kernel.shape.axes, covers))
    own = own + (byTap ? cover.tap : cover.position) * axis.indexWeight;
  Value position = splat(b, place.lanes, own.value(b, b.getI32Type()));
  if (byTap)
    return position;
  if (place.pixels > 1)
    position = apply<arith::AddIOp>(
        b, position,
        pixelNumbers(kernel, place.pixels, kernel.lastAxis().window->stride));
  return encodeIndex(
      b, kernel.problem, kernel.shape, position,
      tensorPlace(kernel, place.outer, place.channel, place.lanes), {});
}

static Partial readExisting(const Kernel &kernel, const Reduction &reduction,
                            const SharePlace &place, ArrayRef<Cover> covers) {
  Emitter &b = kernel.b;
  auto window = llvm::map_to_vector<3>(
      covers, [](const Cover &cover) { return cover.window; });
  Place source{place.outer, window, place.channel, place.lanes};
  Value gradient = widenFloat(b, kernel.read(source), reduction.nativeF16);
  if (kernel.spec.selects()) {
    Value index = widenIndex(b, load(b, place.lanes, kernel.indices.flat,
                                     kernel.indices.at(source)));
    Value won = compare(b, arith::CmpIPredicate::eq, index,
                        expectedIndex(kernel, place, covers));
    return {blend(b, won, gradient, floatLike(b, gradient, 0))};
  }
  WindowCounts counts = countTaps(b, kernel.spec, kernel.leadingAxes(),
                                  ArrayRef(window).drop_back());
  counts.factors.append(
      PixelGroup(kernel, window.back(), place.pixels).counts.factors);
  return {reduction.share(gradient, counts)};
}

Partial readShare(const Kernel &kernel, const Reduction &reduction,
                  const SharePlace &place, ArrayRef<Cover> covers) {
  const Axis &axis = kernel.lastAxis();
  const Index &first = covers.back().window;
  if (place.pixels == 1 || !first.isConstant() || !axis.output.isConstant())
    return readExisting(kernel, reduction, place, covers);

  // Read the nearest windows that all exist, and shift zeros in for the others.
  int64_t shift =
      clampTo<int64_t>(first.low(), 0, axis.output.low() - place.pixels) -
      first.low();
  SmallVector<Cover, 3> nearest(covers);
  nearest.back().window = first + shift;
  nearest.back().position =
      covers.back().position + shift * axis.window->stride;
  Value share = readExisting(kernel, reduction, place, nearest).value;
  if (shift == 0)
    return {share};
  int64_t count = place.lanes.count;
  return {shuffle(kernel.b, {share, floatLike(kernel.b, share, 0)}, count,
                  [&](int64_t lane) {
                    int64_t source = lane - shift * kernel.problem.inner;
                    return source >= 0 && source < count ? source
                                                         : count + lane;
                  })};
}

} // namespace poolir
