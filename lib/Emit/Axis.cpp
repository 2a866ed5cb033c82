//===- Axis.cpp - The windows of one spatial axis, in IR ------------------===//

#include "Emit/Axis.h"
#include "Analysis/Borders.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir {

Axis::Axis(std::optional<Window> window, const Index &input,
           const Index &output, std::optional<PadMode> mode)
    : window(window), input(window ? input : input.asDivisor()),
      output(window ? output : output.asDivisor()) {
  if (!window)
    return;
  int64_t samePad = window->span() - 1;
  padBegin = window->resolvedPadBegin(input);
  padEnd = window->resolvedPadEnd(input);
  if (window->isSame()) {
    int64_t odd = window->rule == SizeRule::SameLower ? 1 : 0;
    padBegin = padBegin.within(0, (samePad + odd) / 2);
    padEnd = padEnd.within(0, (samePad + 1 - odd) / 2);
  }
  bool roundsUp = !window->isSame() && window->rule != SizeRule::Floor;
  overhang = padEnd.high() + (roundsUp ? window->stride - 1 : 0);
  if (input.isConstant())
    overhang = maxOf((reach({0, output}).end - input).high(), 0);
  if (!mode || (padBegin.is(0) && std::min(padEnd.high(), overhang) == 0))
    return;
  padMode = mode;
  if (mode != PadMode::Constant && mode != PadMode::Edge &&
      std::max(padBegin.high(), padEnd.high()) > input.low() - mirrorGap(*mode))
    period = periodOf(*mode, input).asDivisor();
}

Span Axis::valid() const {
  return padMode ? Span{0 - padBegin, input + padEnd} : Span{0, input};
}

int64_t Axis::excess() const {
  if (!padMode)
    return overhang;
  return window->isSame() ? 0 : maxOf(overhang - window->padEnd, 0);
}

Source Axis::source(Emitter &b, const Index &position) const {
  bool mayPrecede = position.low() < 0 && padBegin.high() > 0;
  bool mayFollow = position.high() >= input.low() && padEnd.high() > 0;
  if (!padMode || !(mayPrecede || mayFollow))
    return {position};
  if (padMode == PadMode::Constant)
    return {clampTo(position, Index(0), input - 1),
            either(b, mayPrecede ? isLess(b, position, 0) : Value(),
                   mayFollow ? isLess(b, input - 1, position) : Value())};
  auto reduce = [&](Index each) {
    if (!period && padMode == PadMode::Wrap)
      return each + input * (clampTo<Index>(0 - each, 0, 1) -
                             clampTo<Index>(each + 1 - input, 0, 1));
    if (!period)
      return each;
    if (each.low() < 0 && padMode == PadMode::Wrap)
      each = each + *period * padBegin.high();
    each = each.within(0);
    return (each - floorDiv(each, *period) * *period)
        .pinned(0, period->high() - 1);
  };
  return {
      sourceOf(*padMode, position, input, reduce).within(0, input.high() - 1)};
}

bool Axis::mayBeEmpty() const {
  if (!mayBeCut())
    return false;
  if (padMode)
    return excess() >= window->span();
  // With `ceil`, only padding puts the start of a window beyond the input.
  int64_t beyond = window->rule == SizeRule::Ceil && !input.isConstant()
                       ? padEnd.high()
                       : overhang;
  return std::max(padBegin.high(), beyond) >= window->span() ||
         window->dilation > input.low();
}

bool Axis::isWhole() const {
  return output.is(1) && (!window || (window->dilation == 1 && padBegin.is(0) &&
                                      input.is(window->kernel)));
}

Index Axis::start(const Index &index) const {
  if (window)
    return index * window->stride - padBegin;
  return adaptiveWindow(index, input, output).begin.within(0, input.high());
}

Span Axis::reach(const Span &windows) const {
  Index last = windows.end - 1;
  if (window)
    return {start(windows.begin), start(last) + window->span()};
  return {start(windows.begin),
          adaptiveWindow(last, input, output).end.within(1, input.high())};
}

Span Axis::validTaps(const Index &index) const {
  if (!window) {
    int64_t most = std::min(input.high() / output.low() + 2, mostTaps);
    if (input.isConstant() && output.isConstant() &&
        input.low() % output.low() == 0)
      return {0, input.low() / output.low()};
    return {0,
            reach({index, index + 1})
                .size()
                .within(clampTo<int64_t>(input.low() / output.high(), 1, most),
                        most)};
  }
  if (padMode ? excess() == 0 : !mayBeCut())
    return {0, window->kernel};
  Span taps = window->tapsWithin(start(index), valid());
  return {padMode ? 0 : taps.begin, overhang > 0 ? taps.end : window->kernel};
}

Span Axis::covering(const Span &positions) const {
  auto around = [&](const Index &position) {
    return window ? window->covering(position, output, padBegin)
                  : adaptiveWindow(position, output, input);
  };
  return {around(positions.begin).begin, around(positions.end - 1).end};
}

Span Axis::affineTaps(const Index &index) const {
  if (!window || !mayBeCut() || padMode)
    return validTaps(index);
  return {maxOf(ceilDiv(0 - start(index), dilation()), 0),
          minOf(ceilDiv(input - start(index), dilation()), window->kernel)};
}

Span Axis::affineCovering(const Index &position) const {
  if (!window)
    return covering({position, position + 1});
  Index padded = position + padBegin;
  return {maxOf(ceilDiv(padded - (window->span() - 1), window->stride), 0),
          minOf(floorDiv(padded, window->stride) + 1, output)};
}

Span Axis::countedPositions(TapCount taps) const {
  if (taps == TapCount::Valid)
    return valid();
  return {0 - padBegin, input + padEnd};
}

bool Axis::isCountUniform(TapCount taps) const {
  if (taps == TapCount::Valid && !padMode)
    return !mayBeCut();
  return taps == TapCount::Kernel || window->isSame() ||
         overhang <= padEnd.low();
}

Index Axis::count(TapCount taps, const Index &index) const {
  if (!window || taps == TapCount::Valid)
    return validTaps(index).size();
  if (isCountUniform(taps))
    return window->kernel;
  return window->tapsWithin(start(index), countedPositions(taps)).end;
}

WindowCounts countTaps(Emitter &b, const PoolSpec &spec, ArrayRef<Axis> axes,
                       ArrayRef<Index> indices, bool withConstant) {
  WindowCounts counts;
  if (withConstant && spec.divisor.constant != 1)
    counts.factors.push_back(
        Index(spec.divisor.constant).value(b, b.getI32Type()));
  for (auto [axis, index] : llvm::zip_equal(axes, indices)) {
    if (spec.divisor.taps)
      counts.factors.push_back(
          axis.count(*spec.divisor.taps, index).value(b, b.getI32Type()));
    if (axis.mayBeEmpty())
      counts.isEmpty =
          either(b, counts.isEmpty, isLess(b, axis.validTaps(index).size(), 1));
  }
  return counts;
}

Value countValid(Emitter &b, ArrayRef<Axis> axes, ArrayRef<Index> indices) {
  Index count = 1;
  for (auto [axis, index] : llvm::zip_equal(axes, indices))
    count = count * axis.count(TapCount::Valid, index);
  return count.value(b, b.getI32Type());
}

LogicalResult lowerOutputSize(OutputSizeOp op, PatternRewriter &rewriter) {
  Emitter b(op.getLoc(), rewriter);
  Index input(b, op.getInput());
  Index size = maxOf(op.getWindow().outputSize(input), 0);
  Value fits = both(b, isLess(b, 0, input), isLess(b, input, kMaxExtent + 1));
  Value result = size.value(b);
  rewriter.replaceOp(op, select(b, fits, result, Index(0).value(b)));
  return success();
}

} // namespace poolir
