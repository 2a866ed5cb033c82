//===- Unflatten.cpp - From a flat number to coordinates ------------------===//

#include "Emit/Unflatten.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// Divides a value below 256. The product is exact there, and much shorter than
/// the one that LLVM would use.
static Value divideByte(Emitter &b, Value value, int64_t divisor) {
  return apply<ShRUIOp>(
      b, apply<MulIOp>(b, value, ceilDiv<int64_t>(1 << 16, divisor)), 16);
}

/// Divides i32 lanes by a size that is not constant, which would otherwise take
/// a division for each. A negative lane leaves a negative remainder.
static Value divideLanes(Emitter &b, Value value, Value size) {
  Value real = convert(b, size, b.getF64Type());
  // The added half keeps the product clear of the integers.
  Value dividend = apply<AddFOp>(b, convert(b, value, b.getF64Type()),
                                 floatLike(b, real, 0.5));
  return convert(
      b,
      apply<MulFOp>(b, dividend, apply<DivFOp>(b, floatLike(b, real, 1), real)),
      b.getI32Type());
}

Values unflatten(Emitter &b, Value flat, ArrayRef<Index> sizes, bool isByte) {
  Values coordinates(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 1;) {
    Value size = sizes[dim].value(b, getElementTypeOrSelf(flat));
    bool isReal = !sizes[dim].isConstant() && size.getType().isInteger(32) &&
                  !Lanes::of(flat).isScalar();
    Value rest = isByte   ? divideByte(b, flat, sizes[dim].low())
                 : isReal ? divideLanes(b, flat, size)
                          : apply<DivUIOp>(b, flat, size);
    coordinates[dim] = apply<SubIOp>(b, flat, apply<MulIOp>(b, rest, size));
    flat = rest;
  }
  coordinates[0] = flat;
  return coordinates;
}

} // namespace poolir
