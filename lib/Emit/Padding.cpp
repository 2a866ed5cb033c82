//===- Padding.cpp - Padding that has values ------------------------------===//

#include "Emit/Padding.h"
#include "Analysis/Borders.h"
#include "Emit/Unflatten.h"
#include "mlir/IR/Matchers.h"

namespace poolir {
using namespace arith;

SmallVector<Index, 3> positionsOf(ArrayRef<Source> sources) {
  return llvm::map_to_vector<3>(
      sources, [](const Source &source) { return source.position; });
}

Value readOrPad(Emitter &b, const Problem &problem, ArrayRef<Source> sources,
                Lanes lanes, function_ref<Value()> read) {
  Value isConstant;
  for (const Source &source : sources)
    isConstant = either(b, isConstant, source.isConstant);
  if (!isConstant)
    return read();
  Value pad = constant(b, lanes, problem.spec.getPadValue(problem.element));
  return matchPattern(isConstant, m_One()) ? pad
                                           : blend(b, isConstant, pad, read());
}

/// Axis::source, for i32 lanes. A constant keeps its position.
static Value sourceLanes(Emitter &b, const Axis &axis, Value positions) {
  if (axis.padMode.value_or(PadMode::Constant) == PadMode::Constant)
    return positions;
  Type i32 = b.getI32Type();
  PadMode mode = *axis.padMode;
  Value last = (axis.input - 1).value(b, i32);
  if (mode == PadMode::Edge)
    return apply<MinSIOp>(b, apply<MaxSIOp>(b, positions, 0), last);
  if (mode == PadMode::Wrap && !axis.period) {
    // Without a sign, the least of the three is the one within the input.
    Value size = axis.input.value(b, i32);
    return apply<MinUIOp>(
        b, apply<MinUIOp>(b, positions, apply<AddIOp>(b, positions, size)),
        apply<SubIOp>(b, positions, size));
  }
  int64_t gap = mirrorGap(mode);
  Value ahead = apply<MaxSIOp>(
      b, positions,
      apply<SubIOp>(b, integerLike(b, positions, gap - 1), positions));
  if (axis.period)
    ahead = unflatten(b, ahead, {0, minOf(*axis.period, INT32_MAX)}).back();
  if (mode == PadMode::Wrap)
    return select(b, isLess(b, positions, 0), apply<SubIOp>(b, last, ahead),
                  ahead);
  return apply<MinSIOp>(
      b, ahead,
      apply<SubIOp>(b, (axis.input * 2 - (1 + gap)).value(b, i32), ahead));
}

TapSource locateTap(Emitter &b, ArrayRef<Axis> axes, ArrayRef<Value> starts,
                    Value number) {
  auto sizes = llvm::map_to_vector(axes, [](const Axis &axis) {
    return axis.window ? axis.window->kernel : axis.input;
  });
  bool isByte = productOf(sizes).high() <= UINT8_MAX;
  TapSource source;
  for (auto [axis, start, tap] :
       llvm::zip_equal(axes, starts, unflatten(b, number, sizes, isByte))) {
    Value size = axis.input.value(b, b.getI32Type());
    Value at = sourceLanes(
        b, axis,
        apply<AddIOp>(b, apply<MulIOp>(b, tap, axis.dilation()), start));
    if (axis.padMode == PadMode::Constant)
      source.isConstant = either(b, source.isConstant,
                                 compare(b, CmpIPredicate::uge, at, size));
    source.position =
        source.position
            ? apply<AddIOp>(b, apply<MulIOp>(b, source.position, size), at)
            : at;
  }
  return source;
}

Value findTap(Emitter &b, const Axis &axis, Value starts, Value position) {
  Type i32 = b.getI32Type();
  Lanes lanes = Lanes::of(position);
  int64_t taps = axis.window->kernel;
  auto tryTap = [&](const Index &step, ValueRange found) {
    Index tap = taps - 1 - step;
    Value at = apply<AddIOp>(b, starts, (tap * axis.dilation()).value(b, i32));
    Value repeats =
        compare(b, CmpIPredicate::eq, position, sourceLanes(b, axis, at));
    if (axis.excess() > 0)
      repeats = both(
          b, repeats,
          compare(b, CmpIPredicate::slt, at, axis.valid().end.value(b, i32)));
    return Values{
        select(b, repeats, splat(b, lanes, tap.value(b, i32)), found[0])};
  };
  return foldRange(b, Index(0), Index(taps), integerLike(b, position, -1),
                   tryTap)
      .front();
}

} // namespace poolir
