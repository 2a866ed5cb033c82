//===- SwapAdaptive.cpp - An adaptive gradient as a forward op ------------===//
//
// The adaptive windows that hold an element are an adaptive window themselves,
// with the two sizes swapped (G6). So
//
//   pool.adaptive_pool2d_grad avg ins(%dy) outs(%dx)
//
// becomes
//
//   pool.fused adaptive_pool2d avg divisor = 1 ins(%dy) outs(%dx)
//     prologue { each element, divided by the size of its window }
//
//===----------------------------------------------------------------------===//

#include "Emit/Lanes.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Parts.h"
#include "Transforms/Transforms.h"

namespace poolir {

/// More channels than this fill a good part of a vector by themselves.
constexpr int64_t kFewChannels = 8;
/// So do this many elements between the ends of two windows.
constexpr int64_t kLongRun = 32;

/// Whether the op is the gradient of an adaptive average whose vectors would
/// hold only the few pixels between two windows' ends.
static bool hasShortAdaptiveRuns(const Problem &problem) {
  int64_t input = problem.input.back(), output = problem.output.back();
  // As a forward op, the pooled plane must be within the limit of an image.
  if (llvm::product_of(llvm::map_range(problem.output, [](int64_t size) {
        return std::max<int64_t>(size, 1);
      })) > kMaxExtent)
    return false;
  return problem.direction == Direction::Gradient &&
         problem.spec.kind == Kind::Avg && problem.spec.isAdaptive() &&
         problem.inner > 0 && problem.inner <= kFewChannels && output != 1 &&
         (input < 0 || output < 0 || input * problem.inner < kLongRun * output);
}

/// The size of adaptive window `index` of `output`, over `input` elements (G6).
/// All are i32. It needs no division that depends on `index`.
static Value adaptiveSize(Emitter &b, Value index, Value input, Value output) {
  using namespace arith;
  auto real = [&](Value value) { return convert(b, value, b.getF64Type()); };
  auto isAbove = [&](Value a, Value c) {
    return ExtUIOp::create(b, b.getI32Type(),
                           compare(b, CmpIPredicate::sgt, a, c))
        .getResult();
  };
  // The remainder of x * input / output. The estimated quotient errs by less
  // than one, so the difference is small, and right even if its terms wrap.
  Value ratio = apply<DivFOp>(b, real(input), real(output));
  Value estimate =
      convert(b, apply<MulFOp>(b, real(index), ratio), b.getI32Type());
  Value rest = apply<SubIOp>(b, apply<MulIOp>(b, index, input),
                             apply<MulIOp>(b, estimate, output));
  Value zero = integerLike(b, rest, 0);
  rest = select(b, compare(b, CmpIPredicate::slt, rest, zero),
                apply<AddIOp>(b, rest, output), rest);
  rest = select(b, compare(b, CmpIPredicate::sge, rest, output),
                apply<SubIOp>(b, rest, output), rest);
  // The size is ceil((rest + input) / output).
  Value whole = convert(b, ratio, b.getI32Type());
  Value extra = apply<AddIOp>(
      b, rest, apply<SubIOp>(b, input, apply<MulIOp>(b, whole, output)));
  return apply<AddIOp>(
      b, whole, apply<AddIOp>(b, isAbove(extra, zero), isAbove(extra, output)));
}

PoolingOp swapAdaptiveGradient(RewriterBase &rewriter, PoolingOp op) {
  if (op.getPlan() || !hasShortAdaptiveRuns(Problem(op)))
    return op;
  PartsBuilder parts(rewriter, op);
  Emitter &b = parts.b;
  const PoolOperands &roles = parts.roles;
  PoolSpec spec = parts.problem.spec;
  Type wide = parts.problem.accumulator();
  BodyBuilder share(b.getLoc(), parts.problem.sourceElement),
      narrow(b.getLoc(), wide);
  Value gradient = convert(
      share.b, share.append(parts.fusion.prologue, share.element()), wide);
  if (spec.divisor.taps) {
    auto sizeOf = [&](Value array, unsigned dim) {
      Index size = sizesOf(b, array)[dim];
      return size.isConstant()
                 ? size.value(share.b, b.getI32Type())
                 : share.read(size.value(b, b.getI32Type()),
                              AffineMap::get(spec.rank(), 0, b.getContext()));
    };
    Value count;
    for (unsigned dim : llvm::seq(spec.firstSpatialDim(),
                                  spec.firstSpatialDim() + spec.spatialRank)) {
      Value index = arith::IndexCastOp::create(share.b, b.getI32Type(),
                                               IndexOp::create(share.b, dim));
      Value input = sizeOf(roles.image, dim),
            output = sizeOf(roles.pooled, dim);
      Value size = adaptiveSize(share.b, index, input, output);
      count = count ? apply<arith::MulIOp>(share.b, count, size) : size;
    }
    gradient =
        apply<arith::DivFOp>(share.b, gradient, convert(share.b, count, wide));
    spec.divisor = {};
  }
  Value result =
      narrow.append(parts.fusion.epilogue,
                    convert(narrow.b, narrow.element(), parts.problem.element));
  parts.add(Direction::Forward, spec, {roles.pooled, roles.image},
            {share.finish(gradient), narrow.finish(result)});
  return parts.finish().front();
}

} // namespace poolir
