//===- RebaseIndices.cpp - Indices between a tile and the whole image -----===//

#include "RebaseIndices.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace poolir;

static Value rebase(ImplicitLocOpBuilder &b, Value index, ArrayRef<Extent> from,
                    ArrayRef<Extent> to) {
  auto get = [&](OpFoldResult each) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), each);
  };
  // Unsigned, so that a negative number is too large for any box.
  auto isBelow = [&](Value value, Value bound) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, value, bound);
  };
  Value rest = arith::IndexCastOp::create(b, b.getIndexType(), index);
  Value flat = get(b.getIndexAttr(0)), one = get(b.getIndexAttr(1));
  Value weight = one, isInside = arith::ConstantIntOp::create(b, 1, 1);
  for (auto [source, target] : llvm::reverse(llvm::zip_equal(from, to))) {
    Value at = arith::RemUIOp::create(b, rest, get(source.size));
    rest = arith::DivUIOp::create(b, rest, get(source.size));
    at = b.createOrFold<arith::AddIOp>(at, get(source.offset));
    at = b.createOrFold<arith::SubIOp>(at, get(target.offset));
    isInside =
        b.createOrFold<arith::AndIOp>(isBelow(at, get(target.size)), isInside);
    flat = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(at, weight), flat);
    weight = b.createOrFold<arith::MulIOp>(weight, get(target.size));
  }
  isInside = arith::AndIOp::create(b, isInside, isBelow(rest, one));
  flat = arith::SelectOp::create(b, isInside, flat, get(b.getIndexAttr(-1)));
  return arith::IndexCastOp::create(b, index.getType(), flat);
}

Value poolir::rebaseIndices(OpBuilder &builder, Location loc, Value indices,
                            Value destination, ArrayRef<Extent> from,
                            ArrayRef<Extent> to) {
  auto type = cast<ShapedType>(destination.getType());
  SmallVector<Type> results;
  if (isa<TensorType>(type))
    results.push_back(type);
  SmallVector<AffineMap> maps(2,
                              builder.getMultiDimIdentityMap(type.getRank()));
  SmallVector<utils::IteratorType> iterators(type.getRank(),
                                             utils::IteratorType::parallel);
  auto generic = linalg::GenericOp::create(
      builder, loc, results, indices, destination, maps, iterators,
      [&](OpBuilder &inner, Location, ValueRange elements) {
        ImplicitLocOpBuilder b(loc, inner);
        linalg::YieldOp::create(b, rebase(b, elements[0], from, to));
      });
  return results.empty() ? destination : generic.getResult(0);
}
