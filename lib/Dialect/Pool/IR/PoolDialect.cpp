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

LogicalResult
PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError, Strategy,
                 LaneAxis, int64_t width, int64_t unroll, int64_t rows,
                 int64_t columns, int64_t taps, int64_t rowTile,
                 int64_t columnTile, int64_t channelTile, int64_t taskBytes,
                 int64_t prefetch, bool, bool, bool, bool, bool, int64_t phases,
                 int64_t partTaps, int64_t unrolledSteps, bool, bool, bool,
                 int64_t planes, int64_t run, bool, bool, bool, bool) {
  struct Field {
    StringLiteral name;
    int64_t value, low, high;
  };
  for (Field field :
       {Field{"width", width, 1, 256}, Field{"unroll", unroll, 1, 16},
        Field{"rows", rows, 1, 16}, Field{"columns", columns, 1, 16},
        Field{"taps", taps, 1, 32}, Field{"row_tile", rowTile, 0, kMaxExtent},
        Field{"column_tile", columnTile, 0, kMaxExtent},
        Field{"channel_tile", channelTile, 0, kMaxExtent},
        Field{"task_bytes", taskBytes, 0, kMaxExtent},
        Field{"prefetch", prefetch, 0, kMaxExtent},
        Field{"phases", phases, 1, 32},
        Field{"part_taps", partTaps, 0, kMaxExtent},
        Field{"unrolled_steps", unrolledSteps, 0, 16},
        Field{"planes", planes, 0, 64}, Field{"run", run, 1, 256}})
    if (field.value < field.low || field.value > field.high)
      return emitError() << "expected '" << field.name << "' from " << field.low
                         << " to " << field.high << ", found " << field.value;
  if (!llvm::isPowerOf2_64(width * unroll))
    return emitError() << "expected powers of two for 'width' and 'unroll', "
                       << "found " << width << " and " << unroll;
  return success();
}
