//===- Bodies.cpp - What a prologue or an epilogue may hold ---------------===//

#include "Bodies.h"
#include "Detail.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

bool poolir::isFusableElement(Type type) {
  return detail::isElementType(type) || type.isSignlessInteger(1) ||
         type.isSignlessInteger(64);
}

bool poolir::isBodyNumber(Type type) {
  return type.isSignlessIntOrIndex() || isFusableElement(type);
}

/// A division traps on 0, and a signed one may overflow on -1.
static bool hasSafeDivisor(Operation *op) {
  bool isSigned = !isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(op);
  APInt divisor;
  return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
         !divisor.isZero() && !(isSigned && divisor.isAllOnes());
}

// MLIR's own test, `isPure`, passes ops that trap, so the ops are listed.
Domain poolir::getDomain(Operation *op) {
  auto holdsNumbers = [](Type type) {
    return isBodyNumber(isa<TensorType>(type) ? getElementTypeOrSelf(type)
                                              : type);
  };
  if (!llvm::all_of(op->getOperandTypes(), holdsNumbers) ||
      !llvm::all_of(op->getResultTypes(), holdsNumbers))
    return Domain::Unknown;

  using namespace arith;
  using namespace math;
  if (isa<DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp>(op))
    return hasSafeDivisor(op) ? Domain::Total : Domain::Unknown;
  if (isa<FloorDivSIOp, RemSIOp, RemUIOp>(op))
    return hasSafeDivisor(op) ? Domain::Total : Domain::Partial;
  if (isa<IPowIOp>(op))
    return Domain::Partial;
  bool isOnIntegers =
      isa<AbsIOp, AddIOp, AddUIExtendedOp, AndIOp, CmpIOp, CountLeadingZerosOp,
          CountTrailingZerosOp, CtPopOp, MaxSIOp, MaxUIOp, MinSIOp, MinUIOp,
          MulIOp, MulSIExtendedOp, MulUIExtendedOp, OrIOp, ShLIOp, ShRSIOp,
          ShRUIOp, SubIOp, XOrIOp>(op);
  bool isOnFloats =
      isa<AbsFOp, AddFOp, CeilOp, ClampFOp, CmpFOp, CopySignOp, DivFOp, FloorOp,
          FmaOp, IsFiniteOp, IsInfOp, IsNaNOp, IsNormalOp, MaximumFOp,
          MaxNumFOp, MinimumFOp, MinNumFOp, MulFOp, NegFOp, RemFOp, RoundEvenOp,
          RoundOp, SubFOp, TruncOp>(op);
  bool isFunction =
      isa<AcoshOp, AcosOp, AsinhOp, AsinOp, Atan2Op, AtanhOp, AtanOp, CbrtOp,
          CoshOp, CosOp, ErfcOp, ErfOp, Exp2Op, ExpM1Op, ExpOp, FPowIOp,
          Log10Op, Log1pOp, Log2Op, LogOp, PowFOp, RsqrtOp, SincosOp, SinhOp,
          SinOp, SqrtOp, TanhOp, TanOp>(op);
  bool isCast = isa<BitcastOp, ExtFOp, ExtSIOp, ExtUIOp, FPToSIOp, FPToUIOp,
                    IndexCastOp, IndexCastUIOp, ScalingExtFOp, ScalingTruncFOp,
                    SIToFPOp, TruncFOp, TruncIOp, UIToFPOp>(op);
  return isOnIntegers || isOnFloats || isFunction || isCast ||
                 isa<arith::ConstantOp, SelectOp>(op)
             ? Domain::Total
             : Domain::Unknown;
}

Domain poolir::getScalarDomain(Operation *op) {
  auto isShaped = llvm::IsaPred<ShapedType>;
  return llvm::any_of(op->getResultTypes(), isShaped) ? Domain::Unknown
                                                      : getDomain(op);
}
