//===- Expansions.cpp - Arithmetic that LLVM lacks ------------------------===//

#include "Conversion/ToLLVM/Expansions.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::arith;

namespace {
/// Builds elementwise code in the shape of an op's result, which may be a
/// vector of any rank.
struct Expander : ImplicitLocOpBuilder {
  Expander(Operation *op, PatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter),
        shape(dyn_cast<ShapedType>(op->getResult(0).getType())) {}

  Type shaped(Type element) { return shape ? shape.clone(element) : element; }

  Value constant(TypedAttr element) {
    if (shape)
      element = DenseElementsAttr::get(shape.clone(element.getType()),
                                       Attribute(element));
    return ConstantOp::create(*this, element);
  }

  /// A small whole number in the type of `like`.
  Value number(Value like, int64_t value) {
    Type type = getElementTypeOrSelf(like);
    return constant(isa<FloatType>(type)
                        ? TypedAttr(getFloatAttr(type, double(value)))
                        : getIntegerAttr(type, value));
  }

  template <typename OpT, typename... Operands>
  Value make(Operands... operands) {
    return OpT::create(*this, operands...);
  }

  /// Converts a float to a type of another width, or keeps it.
  Value resize(Value value, Type element) {
    Type from = getElementTypeOrSelf(value);
    if (from == element)
      return value;
    return from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth()
               ? make<ExtFOp>(shaped(element), value)
               : make<TruncFOp>(shaped(element), value);
  }

  Value isOdd(Value integer) {
    return make<CmpIOp>(CmpIPredicate::ne,
                        make<AndIOp>(integer, number(integer, 1)),
                        number(integer, 0));
  }

  /// Raises `base` by squaring, with the product `MulOp`.
  template <typename MulOp>
  Value raise(Value base, uint64_t exponent) {
    if (exponent < 2)
      return exponent ? base : number(base, 1);
    Value root = raise<MulOp>(base, exponent / 2);
    Value square = make<MulOp>(root, root);
    return exponent % 2 ? make<MulOp>(square, base) : square;
  }

  ShapedType shape;
};
} // namespace

static unsigned widthOf(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

static std::optional<int64_t> getConstant(Value value) {
  APInt bits;
  return matchPattern(value, m_ConstantInt(&bits)) ? bits.trySExtValue()
                                                   : std::nullopt;
}

/// LLVM's `powi` takes one scalar i32, and needs a compiler's support library.
static Value expand(Expander &b, math::FPowIOp op) {
  // The error of a product grows with the number of its factors.
  constexpr int64_t kMaxFactors = 8;
  Type type = getElementTypeOrSelf(op.getType());
  bool isNarrow = widthOf(op) < 32;
  if (std::optional<int64_t> known = getConstant(op.getRhs());
      known && *known >= 0 && *known <= kMaxFactors) {
    Value base = b.resize(op.getLhs(), isNarrow ? b.getF32Type() : type);
    return b.resize(b.raise<MulFOp>(base, *known), type);
  }
  // A huge exponent loses its last bit as a float, so the sign is set apart.
  Value base = b.resize(op.getLhs(), widthOf(op) < 64 ? b.getF64Type() : type);
  Value size =
      b.make<math::PowFOp>(b.make<math::AbsFOp>(base),
                           b.make<SIToFPOp>(base.getType(), op.getRhs()));
  return b.resize(b.make<SelectOp>(b.isOdd(op.getRhs()),
                                   b.make<math::CopySignOp>(size, base), size),
                  type);
}

/// A negative power is 0 unless the base is 1 or -1. That of 0 does not trap.
static Value expand(Expander &b, math::IPowIOp op) {
  Value base = op.getLhs(), exponent = op.getRhs();
  if (std::optional<int64_t> known = getConstant(exponent);
      known && *known >= 0)
    return b.raise<MulIOp>(base, *known);
  Value zero = b.number(base, 0), one = b.number(base, 1);
  auto step = [&](OpBuilder &, Location, Value, ValueRange state) {
    Value product = state[0], square = state[1], bits = state[2];
    product = b.make<SelectOp>(b.isOdd(bits), b.make<MulIOp>(product, square),
                               product);
    square = b.make<MulIOp>(square, square);
    scf::YieldOp::create(
        b, ValueRange{product, square, b.make<ShRUIOp>(bits, one)});
  };
  Value first = b.make<ConstantIndexOp>(0), stride = b.make<ConstantIndexOp>(1);
  Value end = b.make<ConstantIndexOp>(widthOf(base));
  Value power = scf::ForOp::create(b, first, end, stride,
                                   ValueRange{one, base, exponent}, step)
                    .getResult(0);
  Value isNegative = b.make<CmpIOp>(CmpIPredicate::slt, exponent, zero);
  Value isLarge =
      b.make<CmpIOp>(CmpIPredicate::ne, b.make<math::AbsIOp>(base), one);
  return b.make<SelectOp>(b.make<AndIOp>(isNegative, isLarge), zero, power);
}

/// Upstream's conversion fails on `index`.
static SmallVector<Value> expand(Expander &b, AddUIExtendedOp op) {
  Value sum = b.make<AddIOp>(op.getLhs(), op.getRhs());
  return {sum, b.make<CmpIOp>(CmpIPredicate::ult, sum, op.getLhs())};
}

static Value expand(Expander &b, math::ClampFOp op) {
  return b.make<MaximumFOp>(b.make<MinimumFOp>(op.getValue(), op.getMax()),
                            op.getMin());
}

/// Compares the magnitude of `value` with a number of its own type.
static Value compareSize(Expander &b, CmpFPredicate predicate, Value value,
                         APFloat (*bound)(const llvm::fltSemantics &, bool)) {
  auto type = cast<FloatType>(getElementTypeOrSelf(value));
  Value limit =
      b.constant(b.getFloatAttr(type, bound(type.getFloatSemantics(), false)));
  return b.make<CmpFOp>(predicate, b.make<math::AbsFOp>(value), limit);
}

static Value expand(Expander &b, math::IsInfOp op) {
  return compareSize(b, CmpFPredicate::OGT, op.getOperand(),
                     APFloat::getLargest);
}

static Value expand(Expander &b, math::IsNormalOp op) {
  Value isNotTiny = compareSize(b, CmpFPredicate::OGE, op.getOperand(),
                                APFloat::getSmallestNormalized);
  return b.make<AndIOp>(
      isNotTiny,
      compareSize(b, CmpFPredicate::OLE, op.getOperand(), APFloat::getLargest));
}

static SmallVector<Value> expand(Expander &b, math::SincosOp op) {
  return {b.make<math::SinOp>(op.getOperand()),
          b.make<math::CosOp>(op.getOperand())};
}

/// LLVM takes a rounding mode as a promise about the process, and ignores it.
/// So this rounds to the nearest, and steps to a neighbour where it must.
static Value expand(Expander &b, TruncFOp op) {
  Value exact = op.getIn(), nearest = b.make<TruncFOp>(op.getType(), exact);
  RoundingMode mode = op.getRoundingmode().value();
  if (mode == RoundingMode::to_nearest_even)
    return nearest;
  Type integer = b.shaped(b.getIntegerType(widthOf(op)));
  auto sizeOf = [&](Value bits) {
    return b.make<math::AbsFOp>(
        b.make<ExtFOp>(exact.getType(), b.make<BitcastOp>(op.getType(), bits)));
  };
  Value size = b.make<math::AbsFOp>(exact);
  Value bits = b.make<BitcastOp>(integer, nearest);
  auto oneIf = [&](CmpFPredicate predicate) {
    return b.make<ExtUIOp>(integer,
                           b.make<CmpFOp>(predicate, sizeOf(bits), size));
  };
  Value inner = b.make<SubIOp>(bits, oneIf(CmpFPredicate::OGT));
  Value outer = b.make<AddIOp>(bits, oneIf(CmpFPredicate::OLT));
  if (mode == RoundingMode::to_nearest_away) {
    Value below = b.make<SubFOp>(size, sizeOf(inner));
    Value isTie = b.make<CmpFOp>(CmpFPredicate::OEQ, below,
                                 b.make<SubFOp>(sizeOf(outer), size));
    bits = b.make<SelectOp>(isTie, outer, bits);
  } else if (mode == RoundingMode::toward_zero) {
    bits = inner;
  } else {
    Value isAway = b.make<CmpFOp>(
        mode == RoundingMode::upward ? CmpFPredicate::OGT : CmpFPredicate::OLT,
        exact, b.number(exact, 0));
    bits = b.make<SelectOp>(isAway, outer, inner);
  }
  return b.make<BitcastOp>(op.getType(), bits);
}

/// Whether `op` converts from or to a format of scales or of 4-bit floats.
static bool convertsMicroscaled(Operation *op) {
  return llvm::any_of(ValueRange{op->getOperand(0), op->getResult(0)},
                      [](Value value) {
                        return isa<Float8E8M0FNUType, Float4E2M1FNType>(
                            getElementTypeOrSelf(value));
                      });
}

/// Whether one of upstream's patterns writes the conversion `op` on integers.
static bool convertsInline(Operation *op) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  return convertsMicroscaled(op) || (from.isBF16() && to.isF32()) ||
         (from.isF32() && to.isBF16());
}

/// Upstream's patterns call the routines for `float` and `double`, lane by
/// lane.
static bool canCallLibm(Operation *op) {
  Type type = op->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(type);
  return !(vector && vector.isScalable()) &&
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
             getElementTypeOrSelf(type));
}

/// Whether LLVM would compute `op` in f32 and round that to bf16. It does so
/// with a library call, or with an x86 instruction that drops subnormal
/// numbers.
static bool computesInBFloat(Operation *op) {
  auto isBFloat = [](Value value) {
    return getElementTypeOrSelf(value).isBF16();
  };
  return isa_and_nonnull<ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<BitcastOp, NegFOp, math::AbsFOp>(op) && op->getNumOperands() &&
         isBFloat(op->getOperand(0)) && isBFloat(op->getResult(0));
}

namespace {
struct WidenBFloat : RewritePattern {
  explicit WidenBFloat(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    if (!computesInBFloat(op) || op->getNumResults() != 1)
      return failure();
    Expander b(op, rewriter);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value each) {
      return getElementTypeOrSelf(each).isBF16()
                 ? b.resize(each, b.getF32Type())
                 : each;
    });
    Operation *wide = clone(b, op, operands.front().getType(), operands);
    rewriter.replaceOp(op, b.resize(wide->getResult(0), b.getBF16Type()));
    return success();
  }
};
} // namespace

template <typename OpT>
static LogicalResult replace(OpT op, PatternRewriter &rewriter) {
  if (auto truncation = dyn_cast<TruncFOp>(*op);
      truncation && (!truncation.getRoundingmode() || convertsMicroscaled(op)))
    return failure();
  Expander b(op, rewriter);
  rewriter.replaceOp(op, expand(b, op));
  return success();
}

template <typename... OpTs>
static void addExpansions(RewritePatternSet &patterns,
                          ConversionTarget &target) {
  (patterns.add(replace<OpTs>), ...);
  target.addIllegalOp<OpTs...>();
}

LogicalResult poolir::expandArithmetic(ModuleOp module, bool roundsToBF16) {
  using namespace math;
  RewritePatternSet patterns(module.getContext());
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return !computesInBFloat(op); });
  patterns.add<WidenBFloat>(module.getContext());
  populateExpandBFloat16Patterns(patterns);
  addExpansions<AddUIExtendedOp, ClampFOp, FPowIOp, IPowIOp, IsInfOp,
                IsNormalOp, SincosOp>(patterns, target);

  // LLVM has no intrinsic for these. Upstream would write expm1 and log1p with
  // exp and log, which loses small arguments.
  populateMathToLibmConversionPatterns(patterns);
  target.addDynamicallyLegalOp<AcoshOp, AsinhOp, AtanhOp, CbrtOp, ErfOp, ErfcOp,
                               ExpM1Op, Log1pOp>(
      [](Operation *op) { return !canCallLibm(op); });

  populateExpandScalingExtTruncPatterns(patterns);
  populateExpandF8E8M0Patterns(patterns);
  populateExpandF4E2M1Patterns(patterns);
  patterns.add(replace<TruncFOp>);
  target.addIllegalOp<ScalingExtFOp, ScalingTruncFOp>();
  target.addDynamicallyLegalOp<ExtFOp>(
      [](ExtFOp op) { return !convertsInline(op); });
  target.addDynamicallyLegalOp<TruncFOp>([&](TruncFOp op) {
    return !op.getRoundingmode() &&
           (!convertsInline(op) || (roundsToBF16 && !convertsMicroscaled(op)));
  });

  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (target.isIllegal(op))
      ops.push_back(op);
  });
  return success(ops.empty() || succeeded(applyPartialConversion(
                                    ops, target, std::move(patterns))));
}
