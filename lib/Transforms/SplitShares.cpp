//===- SplitShares.cpp - Gradients of sums that read the input ------------===//
//
// The derivative of lp, and of an average that skips NaN, is a factor of the
// window times a factor of the tap (Emit/Derivative.h). So forward ops make
// each window's share, and the gradient of a plain average applies each tap's
// factor. 16-bit floats are widened first and rounded last (V5).
//
//===----------------------------------------------------------------------===//

#include "Emit/Derivative.h"
#include "Emit/Reduction.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Parts.h"

namespace poolir {

namespace {
/// The windows' shares, which begin as the output gradient.
class Shares {
public:
  explicit Shares(PartsBuilder &parts)
      : parts(parts), wide(parts.problem.accumulator()),
        same(parts.b.getMultiDimIdentityMap(parts.problem.spec.rank())),
        shares(parts.roles.pooled), prologue(parts.fusion.prologue) {}

  void divideByNorms();
  void divideByCounts();
  /// Adds the last part, which divides each share by `divisor`.
  void gather(const Divisor &divisor);

private:
  /// A window's share, within the epilogue `body`.
  Value read(BodyBuilder &body) const {
    return convert(body.b, body.append(prologue, body.read(shares, same)),
                   wide);
  }
  /// Pools the input into a temporary.
  Value pool(const PoolSpec &spec, const Fusion &bodies) {
    Value results = parts.temporaries.create(parts.roles.pooled, wide);
    return written(parts.add(Direction::Forward, spec,
                             {parts.forwardInput(), results}, bodies))
        .front();
  }
  /// The forward op's clauses, for wide elements.
  PoolSpec forwardSpec() const;

  PartsBuilder &parts;
  Type wide;
  AffineMap same;
  Value shares;
  /// What is yet to be applied to `shares`.
  FusedBody prologue;
};
} // namespace

PoolSpec Shares::forwardSpec() const {
  PoolSpec spec = parts.problem.spec;
  spec.emptyValue = {};
  if (spec.padValue)
    spec.padValue = parts.b.getF64FloatAttr(
        cast<FloatAttr>(spec.getPadValue(parts.problem.element))
            .getValueAsDouble());
  return spec;
}

void Shares::divideByNorms() {
  Type element = parts.problem.element;
  BodyBuilder widen(parts.b.getLoc(), element), share(parts.b.getLoc(), wide);
  Fusion bodies;
  if (wide != element)
    bodies.prologue = widen.finish(convert(widen.b, widen.element(), wide));
  bodies.epilogue = share.finish(
      lpShare(share.b, parts.problem.spec.p, read(share), share.element()));
  shares = pool(forwardSpec(), bodies);
  prologue = {};
}

/// A sum of ones, with the input's NaNs among them, counts the taps that are
/// left, and is NaN where those are too few.
void Shares::divideByCounts() {
  BodyBuilder mark(parts.b.getLoc(), parts.problem.element),
      share(parts.b.getLoc(), wide);
  Value tap = convert(mark.b, mark.element(), wide);
  FusedBody ones = mark.finish(
      select(mark.b, isNan(mark.b, tap), tap, floatLike(mark.b, tap, 1)));
  PoolSpec spec = forwardSpec();
  spec.kind = Kind::Avg;
  spec.p = 2;
  if (!spec.padValue || !cast<FloatAttr>(spec.padValue).getValue().isNaN())
    spec.padValue = parts.b.getF64FloatAttr(1);

  Emitter &b = share.b;
  Value count = share.element(), gradient = read(share);
  Value divisor = spec.divisor.taps
                      ? count
                      : floatLike(b, count, double(spec.divisor.constant));
  // The average of those ones is their count over the divisor.
  if (needsValidCount(spec))
    divisor =
        apply<arith::DivFOp>(b, count, share.read(pool(spec, {ones}), same));
  spec.divisor = {};
  shares = pool(
      spec,
      {ones, share.finish(select(b, isNan(b, count), floatLike(b, count, 0),
                                 apply<arith::DivFOp>(b, gradient, divisor)))});
  prologue = {};
}

void Shares::gather(const Divisor &divisor) {
  const PoolSpec &spec = parts.problem.spec;
  BodyBuilder slope(parts.b.getLoc(), wide);
  Value tap = convert(slope.b, slope.read(parts.roles.savedInput, same), wide);
  Value result =
      convert(slope.b, tapGradient(slope.b, spec, slope.element(), tap),
              parts.problem.element);
  PoolSpec average(Kind::Avg, spec.layout, spec.spatialRank);
  average.windows = spec.windows;
  average.padMode = spec.padMode;
  average.divisor = divisor;
  parts.add(Direction::Gradient, average, {parts.roles.image, shares},
            {{}, slope.finish(slope.append(parts.fusion.epilogue, result))});
}

void splitIntoShares(PartsBuilder &parts) {
  const PoolSpec &spec = parts.problem.spec;
  Shares shares(parts);
  if (spec.form() == Form::Norm)
    shares.divideByNorms();
  if (spec.skipsNans())
    shares.divideByCounts();
  shares.gather(spec.skipsNans() ? Divisor() : spec.divisor);
}

} // namespace poolir
