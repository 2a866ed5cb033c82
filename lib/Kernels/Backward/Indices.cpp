//===- Indices.cpp - Decoding saved indices -------------------------------===//

#include "Kernels/Backward/Indices.h"
#include "Kernels/Nest/Pixels.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

Value isBelow(Emitter &b, Value value, const Index &bound) {
  return compare(b, CmpIPredicate::ult, value,
                 bound.value(b, getElementTypeOrSelf(value)));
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

Decoded decodeAt(const Kernel &kernel, const Place &place, Value index,
                 ArrayRef<Value> starts) {
  Emitter &b = kernel.b;
  Value isValid;
  if (kernel.spec.indexEncoding == IndexEncoding::Tensor) {
    Value zero = constant(b, place.lanes, b.getI32IntegerAttr(0));
    Value base = encodeIndex(
        b, kernel.problem, kernel.shape, zero,
        tensorPlace(kernel, place.outer, place.channel, place.lanes), {});
    std::tie(index, isValid) = divideExactly(b, apply<SubIOp>(b, index, base),
                                             kernel.shape.inner.within(1));
  }
  Decoded decoded = decode(kernel, index, starts);
  return {decoded.position, both(b, isValid, decoded.isValid)};
}

} // namespace poolir
