//===- SwapAdaptive.cpp - An adaptive gradient as a forward op ------------===//
//
// The adaptive windows that hold an element are an adaptive window themselves,
// with the two sizes swapped (G6). So
//
//   pool.adaptive_pool2d_grad avg ins(%dy) outs(%dx)
//
// becomes
//
//   pool.fused pool2d avg kernel = [1, 1] ins(%dy) outs(%shares)
//     prologue { each element, divided by the size of its window }
//   pool.adaptive_pool2d avg divisor = 1 ins(%shares) outs(%dx)
//
//===----------------------------------------------------------------------===//

#include "Emit/Lanes.h"
#include "Emit/Loops.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Parts.h"
#include "Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

/// More channels than this repay finding a pixel's windows and their sizes.
constexpr int64_t kFewChannels = 64;
/// So do this many packed elements between the ends of two windows, if a pixel
/// is small enough to share a vector with others.
constexpr int64_t kLongRun = 64, kPackedChannels = 4;

/// Whether the op is the gradient of an adaptive average whose vectors would
/// hold only the few pixels between two windows' ends.
static bool hasShortAdaptiveRuns(const Problem &problem) {
  int64_t input = problem.input.back(), output = problem.output.back();
  // As a forward op, the pooled plane must be within the limit of an image.
  if (llvm::product_of(llvm::map_range(problem.output, [](int64_t size) {
        return std::max<int64_t>(size, 1);
      })) > kMaxExtent)
    return false;
  // A row that is one run repays finding its windows, unless it is short.
  if (output == 1 &&
      (input < 0 || input >= kMaxUnrolledRange || problem.hasOneWindow()))
    return false;
  return problem.direction == Direction::Gradient &&
         problem.spec.form() == Form::Sum && problem.spec.isAdaptive() &&
         problem.inner > 0 && problem.inner <= kFewChannels &&
         (input < 0 || output < 0 || problem.inner > kPackedChannels ||
          input * problem.inner < kLongRun * output);
}

/// The size of adaptive window `index` of `output`, over `input` elements (G6).
/// It is ceil(input / output), or one more if the window begins so late within
/// an element that it reaches another. How late is a fraction, in units of
/// 2^-32. It errs by less than two of them, and windows differ by four or more.
static Value adaptiveSize(Emitter &b, BodyBuilder &body, Value index,
                          const Index &input, const Index &output,
                          unsigned rank) {
  using namespace arith;
  constexpr int64_t kError = 2, kBits = 32;
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  auto pass = [&](Value wide) {
    Value number = convert(b, wide, i32);
    if (APInt known; matchPattern(number, m_ConstantInt(&known)))
      return integerLike(body.b, index, known.getSExtValue());
    return body.read(number, AffineMap::get(rank, 0, b.getContext()));
  };
  Value count = maxOf(output, 1).value(b, i64);
  auto nextDigit = [&](Value &rest) {
    Value shifted = apply<ShLIOp>(b, apply<RemUIOp>(b, rest, count), kBits);
    rest = shifted;
    return apply<DivUIOp>(b, shifted, count);
  };
  // The first 64 bits of the fraction of input / output.
  Value rest = input.value(b, i64);
  Value high = nextDigit(rest), low = nextDigit(rest);

  Emitter &in = body.b;
  Value late =
      apply<AddIOp>(in, apply<MulIOp>(in, index, pass(high)),
                    MulUIExtendedOp::create(in, index, pass(low)).getHigh());
  Value reaches =
      compare(in, CmpIPredicate::ugt, apply<AddIOp>(in, late, kError),
              pass(apply<SubIOp>(b, integerLike(b, high, kError), high)));
  return apply<SubIOp>(in, pass(ceilDiv(input, maxOf(output, 1)).value(b, i64)),
                       convert(in, reaches, i32));
}

/// The number of taps of the window whose element `body` transforms.
static Value windowSize(PartsBuilder &parts, BodyBuilder &body) {
  Emitter &b = parts.b;
  const PoolSpec &spec = parts.problem.spec;
  SmallVector<Index> inputs = sizesOf(b, parts.roles.image),
                     outputs = sizesOf(b, parts.roles.pooled);
  Value count;
  for (unsigned dim : llvm::seq(spec.firstSpatialDim(),
                                spec.firstSpatialDim() + spec.spatialRank)) {
    Value index = arith::IndexCastOp::create(body.b, b.getI32Type(),
                                             IndexOp::create(body.b, dim));
    Value size =
        adaptiveSize(b, body, index, inputs[dim], outputs[dim], spec.rank());
    count = count ? apply<arith::MulIOp>(body.b, count, size) : size;
  }
  return count;
}

static SmallVector<PoolingOp> swapSizes(RewriterBase &rewriter, PoolingOp op) {
  PartsBuilder parts(rewriter, op);
  Emitter &b = parts.b;
  const PoolOperands &roles = parts.roles;
  PoolSpec spec = parts.problem.spec;
  Type wide = parts.problem.accumulator();
  ShareBodies bodies(parts, spec.divisor.constant);
  bool countsTaps = std::exchange(spec.divisor, {}).taps.has_value();
  Value shares = roles.pooled;
  if (countsTaps) {
    BodyBuilder share(b.getLoc(), parts.problem.sourceElement);
    Value gradient = share.append(std::exchange(bodies.fusion.prologue, {}),
                                  share.element());
    Value size = convert(share.b, windowSize(parts, share), wide);
    PoolSpec each(Kind::Avg, spec.layout, spec.spatialRank);
    each.windows.assign(spec.spatialRank, Window());
    each.divisor = {};
    Value temporary = parts.temporaries.create(roles.pooled, wide);
    shares =
        written(parts.add(Direction::Forward, each, {roles.pooled, temporary},
                          {share.finish(
                               apply<arith::DivFOp>(share.b, gradient, size)),
                           {}}))
            .front();
  }
  parts.add(Direction::Forward, spec, {shares, roles.image}, bodies.fusion);
  return parts.finish();
}

SmallVector<PoolingOp> swapAdaptiveGradient(RewriterBase &rewriter,
                                            PoolingOp op) {
  Problem problem(op);
  if (!hasShortAdaptiveRuns(problem))
    return {op};
  if (problem.inner > kPackedChannels || !op.hasPureBufferSemantics() ||
      (problem.input.back() >= 0 && problem.output.back() >= 0))
    return swapSizes(rewriter, op);
  // The length of the runs is known only at run time.
  PartsBuilder parts(rewriter, op);
  Emitter &b = parts.b;
  const PoolSpec &spec = problem.spec;
  auto columnsOf = [&](Value array) {
    return sizesOf(b, array)[spec.firstSpatialDim() + spec.spatialRank - 1];
  };
  auto add = [&] {
    return parts.add(problem.direction, spec, parts.roles, parts.fusion);
  };
  PoolingOp withShortRuns, withLongRuns;
  ifElse(
      b,
      isLess(b, columnsOf(parts.roles.image) * problem.inner,
             columnsOf(parts.roles.pooled) * kLongRun),
      [&] { withShortRuns = add(); }, [&] { withLongRuns = add(); });
  parts.finish();
  SmallVector<PoolingOp> kernels;
  if (withShortRuns)
    kernels = swapSizes(rewriter, withShortRuns);
  if (withLongRuns)
    kernels.push_back(withLongRuns);
  return kernels;
}

} // namespace poolir
