//===- BodyBuilder.cpp - Writing a prologue or an epilogue ----------------===//

#include "Transforms/BodyBuilder.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

BodyBuilder::BodyBuilder(Location loc, Type type) : b(loc, loc.getContext()) {
  body.block = b.createBlock(&region, {}, type, loc);
}

Value BodyBuilder::read(Value operand, AffineMap map) {
  for (auto [number, known] : llvm::enumerate(body.operands))
    if (known == operand && body.maps[number] == map)
      return body.block->getArgument(number + 1);
  body.operands.push_back(operand);
  body.maps.push_back(map);
  return body.block->addArgument(getElementTypeOrSelf(operand), b.getLoc());
}

Value BodyBuilder::append(const FusedBody &other, Value value) {
  if (!other)
    return value;
  IRMapping mapping;
  mapping.map(other.block->getArgument(0), value);
  for (auto [argument, operand, map] :
       llvm::zip_equal(other.block->getArguments().drop_front(), other.operands,
                       other.maps))
    mapping.map(argument, read(operand, map));
  for (Operation &op : other.block->without_terminator())
    b.clone(op, mapping);
  return mapping.lookup(other.getResult());
}

FusedBody BodyBuilder::finish(Value result) {
  YieldOp::create(b, result);
  return body;
}

} // namespace poolir
