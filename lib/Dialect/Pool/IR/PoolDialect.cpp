//===- PoolDialect.cpp - The dialect and its attributes -------------------===//

#include "Detail.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace poolir;

#include "poolir/Dialect/Pool/IR/PoolDialect.cpp.inc"
#include "poolir/Dialect/Pool/IR/PoolEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "poolir/Dialect/Pool/IR/PoolAttrs.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void PoolDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "poolir/Dialect/Pool/IR/PoolOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "poolir/Dialect/Pool/IR/PoolAttrs.cpp.inc"
      >();
  addInterfaces<Inliner>();
  detail::addBytecodeInterface(*this);
}

Operation *PoolDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

void PoolDialect::getCanonicalizationPatterns(
    RewritePatternSet &results) const {
  populateCanonicalizationPatterns(results);
}
