//===- VerifyOperands.cpp - Checks of the ops' types and shapes -----------===//

#include "Bodies.h"
#include "Detail.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;
using namespace poolir::detail;

static ArrayRef<int64_t> shapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

bool poolir::detail::isElementType(Type type) {
  return isa<Float32Type, Float64Type, Float16Type, BFloat16Type>(type) ||
         type.isSignlessInteger(8) || type.isSignlessInteger(16) ||
         type.isSignlessInteger(32);
}

bool poolir::detail::isSpatialSize(int64_t size) {
  return ShapedType::isDynamic(size) || (size >= 1 && size <= kMaxExtent);
}

uint64_t poolir::detail::staticProduct(ArrayRef<int64_t> shape) {
  uint64_t product = 1;
  for (int64_t size : shape)
    if (size > 0)
      product = llvm::SaturatingMultiply<uint64_t>(product, size);
  return product;
}

static bool isWiderInteger(Type type, Type than) {
  return isFusableElement(type) && type.isInteger() && than.isInteger() &&
         type.getIntOrFloatBitWidth() > than.getIntOrFloatBitWidth();
}

/// V5.
static LogicalResult verifyElementTypes(PoolingOp op) {
  PoolOperands roles = op.getRoles();
  Type element = op.getElementType();
  bool isFloat = isElementType(element) && isa<FloatType>(element);
  if (!isFloat && op.getDirection() == Direction::Gradient)
    return op->emitOpError()
           << "expected elements of f32, f64, f16 or bf16, found " << element;
  if (!isFusableElement(element))
    return op->emitOpError() << "expected elements of f32, f64, f16, bf16, i1, "
                             << "i8, i16, i32 or i64, found " << element;
  Type result = op.getResultElementType();
  for (Type type :
       {isWiderInteger(result, element) &&
                op.getDirection() == Direction::Forward
            ? element
            : result,
        roles.savedInput ? getElementTypeOrSelf(roles.savedInput) : element})
    if (type != element)
      return op->emitOpError() << "expected the element type " << element
                               << " throughout, found " << type;
  return success();
}

/// The operands, less those that only a prologue or an epilogue reads.
static SmallVector<Value> mainOperands(PoolingOp op) {
  auto fused = dyn_cast<FusedOp>(*op);
  if (!fused)
    return op->getOperands();
  SmallVector<Value> operands(
      op->getOperands().take_front(fused.getODSOperandIndexAndLength(3).first));
  llvm::append_range(operands, fused.getDests());
  return operands;
}

/// G8, G9 and the limits.
static LogicalResult verifyContainers(PoolingOp op, const PoolSpec &spec) {
  bool onTensors = isa<TensorType>(op->getOperand(0).getType());
  for (Value operand : mainOperands(op)) {
    auto type = cast<ShapedType>(operand.getType());
    if (isa<TensorType>(type) != onTensors)
      return op->emitOpError()
             << "expected all tensors or all memrefs, found "
             << op->getOperand(0).getType() << " and " << type;
    if (type.getRank() != spec.rank())
      return op->emitOpError()
             << "expected rank " << spec.rank() << " for the layout "
             << stringifyLayout(spec.layout) << ", found rank "
             << type.getRank() << " in " << type;
    if (!onTensors && !cast<MemRefType>(type).isStrided())
      return op->emitOpError() << "expected a strided memref, found " << type;
    if (staticProduct(type.getShape()) > kMaxElements)
      return op->emitOpError() << "expected at most " << kMaxElements
                               << " elements, found " << type;
  }
  for (Value destination : op.getDpsInits())
    if (!onTensors && llvm::count(op->getOperands(), destination) > 1)
      return op->emitOpError("expected a destination apart from the other "
                             "operands, found the same memref twice");
  TypeRange expected = onTensors ? TypeRange(op.getDpsInits()) : TypeRange();
  if (!llvm::equal(op->getResultTypes(), expected))
    return op->emitOpError() << "expected the result types (" << expected
                             << "), found (" << op->getResultTypes() << ")";
  return success();
}

static LogicalResult verifyShape(PoolingOp op, StringRef role, Value value,
                                 ArrayRef<int64_t> expected) {
  if (!value || succeeded(verifyCompatibleShape(shapeOf(value), expected)))
    return success();
  auto spell = [](ArrayRef<int64_t> shape) {
    return llvm::join(llvm::map_range(shape,
                                      [](int64_t size) {
                                        return ShapedType::isDynamic(size)
                                                   ? std::string("?")
                                                   : std::to_string(size);
                                      }),
                      "x");
  };
  return op->emitOpError() << "expected " << role << " of shape "
                           << spell(expected) << ", found "
                           << spell(shapeOf(value));
}

/// G7.
static LogicalResult verifyShapes(PoolingOp op, const PoolSpec &spec) {
  PoolOperands roles = op.getRoles();
  for (Value operand : mainOperands(op))
    for (int64_t size :
         shapeOf(operand).slice(spec.firstSpatialDim(), spec.spatialRank))
      if (!isSpatialSize(size))
        return op->emitOpError()
               << "expected spatial sizes from 1 to " << kMaxExtent
               << ", found " << size << " in " << operand.getType();

  SmallVector<int64_t> expected = inferPooledShape(spec, shapeOf(roles.image));
  for (unsigned axis = 0; axis < spec.spatialRank; ++axis) {
    unsigned dim = spec.firstSpatialDim() + axis;
    if (spec.isAdaptive())
      expected[dim] = shapeOf(roles.pooled)[dim];
    else if (expected[dim] == 0)
      return op->emitOpError()
             << "expected a window that fits the padded input, found a span of "
             << spec.windows[axis].span() << " for a size of "
             << shapeOf(roles.image)[dim] << " on spatial axis " << axis;
  }
  bool isForward = op.getDirection() == Direction::Forward;
  return failure(
      failed(verifyShape(op, isForward ? "a destination" : "pooled values",
                         roles.pooled, expected)) ||
      failed(verifyShape(op, "indices", roles.indices, expected)) ||
      failed(
          verifyShape(op, "indices", roles.indices, shapeOf(roles.pooled))) ||
      failed(verifyShape(op, "a forward input", roles.savedInput,
                         shapeOf(roles.image))));
}

/// I1 and I2.
static LogicalResult verifyIndices(PoolingOp op, const PoolSpec &spec) {
  PoolOperands roles = op.getRoles();
  if (!spec.selects())
    return op->emitOpError() << "expected indices only on max and min, found "
                             << "them on " << stringifyKind(spec.kind);
  Type type = getElementTypeOrSelf(roles.indices);
  if (spec.indexEncoding == IndexEncoding::Window) {
    unsigned bits = spec.kernelTaps() <= 255 ? 8 : 32;
    if (type.isSignlessInteger(bits))
      return success();
    return op->emitOpError() << "expected i" << bits << " window indices for "
                             << spec.kernelTaps() << " taps, found " << type;
  }
  if (!type.isSignlessInteger(32) && !type.isSignlessInteger(64))
    return op->emitOpError() << "expected i32 or i64 indices, found " << type;
  if (spec.indexEncoding == IndexEncoding::Tensor && type.isInteger(32) &&
      staticProduct(shapeOf(roles.image)) > INT32_MAX)
    return op->emitOpError() << "expected i64 tensor indices for "
                             << roles.image.getType() << ", found " << type;
  return success();
}

/// B2.
static LogicalResult verifySavedOperands(PoolingOp op, const PoolSpec &spec) {
  PoolOperands roles = op.getRoles();
  if (!spec.isNonlinear() || roles.savedInput || roles.indices)
    return success();
  return op->emitOpError() << "expected 'input'"
                           << (spec.selects() ? " or 'indices'" : "")
                           << " for the gradient of "
                           << stringifyKind(spec.kind)
                           << (spec.skipsNans() ? " with 'nan = ignore'" : "")
                           << ", found none";
}

/// A gradient that folds its borders back holds them in scratch space.
static LogicalResult verifyPaddedImage(PoolingOp op, const PoolSpec &spec) {
  if (!spec.repeatsInput())
    return success();
  SmallVector<int64_t> shape(shapeOf(op.getRoles().image));
  auto plane =
      MutableArrayRef(shape).slice(spec.firstSpatialDim(), spec.spatialRank);
  for (auto [size, window] : llvm::zip_equal(plane, spec.windows))
    if (ShapedType::isStatic(size))
      size += window.resolvedPadBegin(size) + window.resolvedPadEnd(size);
  if (staticProduct(plane) <= kMaxExtent &&
      staticProduct(shape) <= kMaxElements)
    return success();
  return op->emitOpError() << "expected at most " << kMaxExtent
                           << " elements in a padded plane, and "
                           << kMaxElements
                           << " in all, for a gradient with 'pad_mode', found "
                           << staticProduct(plane) << " and "
                           << staticProduct(shape);
}

LogicalResult poolir::detail::verify(PoolingOp op) {
  auto fused = dyn_cast<FusedOp>(*op);
  if ((fused && failed(verifyStructure(fused))) ||
      failed(verifyElementTypes(op)) || failed(verifyClauses(op)))
    return failure();
  PoolSpec spec = op.getSpec();
  PoolOperands roles = op.getRoles();
  if (failed(verifyContainers(op, spec)) || failed(verifyShapes(op, spec)) ||
      (roles.indices && failed(verifyIndices(op, spec))) ||
      (fused && failed(verifyBodies(fused))))
    return failure();

  bool isGradient = op.getDirection() == Direction::Gradient;
  uint64_t plane = staticProduct(
      shapeOf(roles.image).slice(spec.firstSpatialDim(), spec.spatialRank));
  if ((roles.indices || spec.isAdaptive() || (isGradient && spec.selects())) &&
      plane > kMaxExtent)
    return op->emitOpError() << "expected at most " << kMaxExtent
                             << " elements in a plane with indices or adaptive "
                             << "windows, found " << plane;
  return failure(isGradient && (failed(verifySavedOperands(op, spec)) ||
                                failed(verifyPaddedImage(op, spec))));
}
