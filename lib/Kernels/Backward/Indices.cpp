//===- Indices.cpp - Decoding saved indices -------------------------------===//

#include "Kernels/Backward/Indices.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

Value isBelow(Emitter &b, Value value, const Index &bound) {
  return compare(b, CmpIPredicate::ult, value,
                 bound.value(b, getElementTypeOrSelf(value)));
}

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

std::pair<Value, Value> divideExactly(Emitter &b, Value value,
                                      const Index &divisor) {
  Type type = getElementTypeOrSelf(value);
  if (!type.isInteger(64) || !divisor.isConstant() ||
      llvm::isPowerOf2_64(divisor.low()) || divisor.low() > kMaxExtent) {
    Values parts = unflatten(b, value, {0, divisor});
    return {parts[0], isBelow(b, parts[1], 1)};
  }
  // Vectors have no wide division. A multiple of an odd number, times that
  // number's inverse modulo 2^32, is the quotient.
  int twos = llvm::countr_zero(uint64_t(divisor.low()));
  APInt inverse = APInt(32, divisor.low() >> twos).multiplicativeInverse();
  Value quotient = apply<MulIOp>(
      b, convert(b, apply<ShRUIOp>(b, value, twos), b.getI32Type()),
      inverse.getSExtValue());
  Value product = apply<MulIOp>(b, convert(b, quotient, type), divisor.low());
  return {quotient, compare(b, CmpIPredicate::eq, product, value)};
}

Decoded decode(const Kernel &kernel, Value index, ArrayRef<Value> starts) {
  Emitter &b = kernel.b;
  bool byTap = kernel.spec.indexEncoding == IndexEncoding::Window;
  auto sizes = llvm::map_to_vector(kernel.shape.axes, [&](const Axis &axis) {
    return byTap ? Index(axis.window->kernel) : axis.input;
  });
  bool isByte = kernel.problem.indexType.isInteger(8);
  Decoded decoded{
      unflatten(b, convert(b, index, b.getI32Type()), sizes, isByte),
      isBelow(b, index, productOf(sizes))};
  if (!byTap)
    return decoded;
  for (auto [at, axis, start] :
       llvm::zip_equal(decoded.position, kernel.shape.axes, starts)) {
    at = apply<AddIOp>(b, apply<MulIOp>(b, at, axis.dilation()), start);
    if (axis.mayBeCut())
      decoded.isValid = both(b, decoded.isValid, isBelow(b, at, axis.input));
  }
  return decoded;
}

} // namespace poolir
