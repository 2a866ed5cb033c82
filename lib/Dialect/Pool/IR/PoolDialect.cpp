//===- PoolDialect.cpp - The dialect, its attributes and bytecode ---------===//

#include "Detail.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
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

/// Raise this when stored ops change meaning, and migrate the old ones in
/// `upgradeFromVersion`. A new optional clause needs no migration.
constexpr uint64_t kBytecodeVersion = 1;

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kBytecodeVersion);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kBytecodeVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "found pool bytecode version " << version
                       << ", expected at most " << kBytecodeVersion
                       << ": the file needs a newer poolir";
    return nullptr;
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
  addInterfaces<Inliner, Bytecode>();
}

Operation *PoolDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

void PoolDialect::getCanonicalizationPatterns(
    RewritePatternSet &results) const {
  populateCanonicalizationPatterns(results);
}

// Clauses are stored by name, so adding one leaves old files readable.
void poolir::detail::writeProperties(Operation *op,
                                     DialectBytecodeWriter &writer) {
  writer.writeAttribute(op->getPropertiesAsAttribute());
}

LogicalResult poolir::detail::readProperties(DialectBytecodeReader &reader,
                                             OperationState &state) {
  DictionaryAttr clauses;
  if (failed(reader.readAttribute(clauses)))
    return failure();
  return state.name.setOpPropertiesFromAttribute(
      state.name, state.getRawProperties(), clauses,
      [&] { return reader.emitError(); });
}

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               Strategy, LaneAxis, int64_t width,
                               int64_t unroll, int64_t rows, int64_t columns,
                               int64_t taps, int64_t rowTile,
                               int64_t columnTile, int64_t channelTile,
                               int64_t taskBytes, int64_t prefetch, bool, bool,
                               bool, bool, bool) {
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
        Field{"prefetch", prefetch, 0, kMaxExtent}})
    if (field.value < field.low || field.value > field.high)
      return emitError() << "expected '" << field.name << "' from " << field.low
                         << " to " << field.high << ", found " << field.value;
  if (!llvm::isPowerOf2_64(width * unroll))
    return emitError() << "expected powers of two for 'width' and 'unroll', "
                       << "found " << width << " and " << unroll;
  return success();
}
