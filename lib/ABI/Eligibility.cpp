//===- Eligibility.cpp - Which poolings can be kernels --------------------===//

#include "ABI/Eligibility.h"
#include "ABI/Wrapper.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace poolir {

/// Whether a math op becomes instructions, and no call.
static bool isInline(Operation *op, bool hasFma) {
  using namespace math;
  // These are polynomials (F4), which round and use fma.
  if (isa<ErfOp, ExpOp, TanhOp>(op))
    return hasFma && !op->getResult(0).getType().isF64();
  if (isa<CeilOp, FloorOp, FmaOp, RoundEvenOp, TruncOp>(op))
    return hasFma;
  return isa<AbsFOp, AbsIOp, CopySignOp, RsqrtOp, SqrtOp>(op);
}

/// Whether the code of `op` may call a routine such as powf.
static bool needsLibm(PoolingOp op, bool hasFma) {
  auto check = [&](Operation *inner) {
    bool isMath = isa_and_nonnull<math::MathDialect>(inner->getDialect());
    return isa<arith::RemFOp>(inner) || (isMath && !isInline(inner, hasFma))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

Type toBuffer(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type);
      tensor && !tensor.getEncoding())
    return MemRefType::get(tensor.getShape(), tensor.getElementType());
  return type;
}

/// Whether a pointer and sizes, or a C number, describe a value of `type`.
static bool isPlain(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return canPass(toBuffer(type)) &&
         (!memref || memref.getLayout().isIdentity());
}

/// The most operands and dynamic sizes of a freestanding kernel. A dispatch of
/// IREE takes 32 buffers and 32 numbers of 64 bits, which include an offset for
/// each buffer. Scratch needs the rest.
constexpr int64_t kMaxParameters = 28;

static int64_t countParameters(PoolingOp op) {
  int64_t count = op->getNumOperands();
  for (Type type : op->getOperandTypes())
    if (auto array = dyn_cast<ShapedType>(type))
      count += int64_t(array.getNumDynamicDims());
  return count;
}

std::string whyNoKernel(PoolingOp op, ModuleOp host, const HostLimits &limits) {
  if (op->getParentOfType<ModuleOp>() != host)
    return "it is in a nested module";
  for (Type type : op->getOperandTypes()) {
    if (!isPlain(type))
      return "a kernel takes only dense arrays and numbers of C types";
    Type element = getElementTypeOrSelf(type);
    std::string name;
    llvm::raw_string_ostream(name) << element;
    if (llvm::is_contained(limits.retypes, name))
      return "the host replaces " + name + " by another type";
    // IREE, for one, may pack booleans into bits and narrow indices.
    if (limits.isFreestanding && isa<ShapedType>(type) &&
        (element.isIndex() || element.isInteger(1)))
      return "the host chooses how to store an array of " + name;
  }
  if (limits.isFreestanding && countParameters(op) > kMaxParameters)
    return "its kernel would have too many parameters";
  return limits.isFreestanding && needsLibm(op, limits.hasFma)
             ? "its kernel would need libm"
             : "";
}

} // namespace poolir
