//===- VerifyClauses.cpp - Checks of the ops' attributes ------------------===//

#include "Detail.h"

#include <cmath>

using namespace mlir;
using namespace poolir;
using poolir::detail::getClause;

static LogicalResult verifyRange(Operation *op, StringRef name, int64_t value,
                                 int64_t low, int64_t high) {
  if (value >= low && value <= high)
    return success();
  return op->emitOpError() << "expected '" << name << "' from " << low << " to "
                           << high << ", found " << value;
}

/// Refuses each of `names` that is present unless it `applies`.
static LogicalResult verifyApplies(Operation *op, ArrayRef<StringRef> names,
                                   bool applies, StringRef expected,
                                   const Twine &found) {
  for (StringRef name : names)
    if (!applies && getClause(op, name))
      return op->emitOpError()
             << "expected '" << (name == "is_unsigned" ? "unsigned" : name)
             << "' only " << expected << ", found it " << found;
  return success();
}

/// G4, G5 and the limits. `plural` ends the names of per-axis lists.
static LogicalResult verifyWindow(Operation *op, const Window &window,
                                  StringRef plural) {
  auto check = [&](const Twine &name, int64_t value, int64_t low) {
    return failed(verifyRange(op, name.str(), value, low, kMaxWindowParameter));
  };
  if (check("kernel", window.kernel, 1) ||
      check("stride" + plural, window.stride, 1) ||
      check("dilation" + plural, window.dilation, 1) ||
      check("pad_begin", window.padBegin, 0) ||
      check("pad_end", window.padEnd, 0))
    return failure();
  if (window.span() > kMaxExtent)
    return op->emitOpError() << "expected a window that spans at most "
                             << kMaxExtent << ", found " << window.span();
  return verifyApplies(op, {"pad_begin", "pad_end", "rounding"},
                       !window.isSame(), "without 'auto_pad'", "with it");
}

LogicalResult OutputSizeOp::verify() {
  return verifyWindow(*this, getWindow(), "");
}

/// What getSpec() relies on: lists of the right length.
static LogicalResult verifyLists(PoolingOp op) {
  auto verifyLength = [&](StringRef name, int64_t length) -> LogicalResult {
    auto list = getClause<DenseI64ArrayAttr>(op, name);
    if (!list || list.size() == length)
      return success();
    return op->emitOpError() << "expected " << length << " values in '" << name
                             << "', found " << list.size();
  };
  for (StringRef name :
       {"kernel", "strides", "dilations", "pad_begin", "pad_end"})
    if (failed(verifyLength(name, op.getSpatialRank())))
      return failure();
  return verifyLength("scale", 2);
}

static LogicalResult verifyWindows(PoolingOp op, const PoolSpec &spec) {
  bool slides = op->getInherentAttr("kernel").has_value();
  if (auto fused = dyn_cast<FusedOp>(*op)) {
    slides = !fused.isAdaptive();
    if (failed(verifyApplies(op, {"kernel"}, slides, "on sliding windows",
                             "on adaptive ones")))
      return failure();
  }
  if (op.getDirection() == Direction::Unpool)
    slides = !spec.isAdaptive() || spec.indexEncoding == IndexEncoding::Window;
  for (StringRef name : {"kernel", "strides"})
    if (slides && !getClause(op, name))
      return op->emitOpError()
             << "expected a '" << name << "' clause, found none";
  if (!slides && spec.indexEncoding == IndexEncoding::Window)
    return op->emitOpError("expected 'index_encoding' plane or tensor for "
                           "adaptive windows, found window");
  for (const Window &window : spec.windows)
    if (failed(verifyWindow(op, window, "s")))
      return failure();
  if (spec.kernelTaps() > kMaxExtent)
    return op->emitOpError()
           << "expected at most " << kMaxExtent << " taps in 'kernel', found "
           << spec.kernelTaps();
  return verifyApplies(op,
                       {"strides", "dilations", "pad_begin", "pad_end",
                        "auto_pad", "rounding", "pad_mode"},
                       slides, "with 'kernel'", "without");
}

static LogicalResult verifyApplicability(PoolingOp op, const PoolSpec &spec,
                                         bool isInteger) {
  std::string onKind = ("on " + stringifyKind(spec.kind)).str();
  return failure(
      failed(verifyApplies(op, {"divisor"}, !spec.selects(), "on avg and lp",
                           onKind)) ||
      failed(verifyApplies(op, {"p"}, spec.form() == Form::Norm, "on lp",
                           onKind)) ||
      failed(verifyApplies(op, {"min_count"}, !spec.selects(), "on avg and lp",
                           onKind)) ||
      failed(verifyApplies(op, {"min_count"}, spec.skipsNans(),
                           "with 'nan = ignore'", "without")) ||
      failed(verifyApplies(op, {"pad_value"}, spec.padMode == PadMode::Constant,
                           "with 'pad_mode = constant'", "without")) ||
      failed(
          verifyApplies(op, {"nan"}, !isInteger, "on floats", "on integers")) ||
      failed(verifyApplies(op, {"index_encoding"}, bool(op.getRoles().indices),
                           "with indices", "without")) ||
      failed(verifyApplies(op,
                           {"is_unsigned", "input_zero_point",
                            "output_zero_point", "scale", "int_rounding"},
                           isInteger, "on integers", "on floats")));
}

/// V1, V2 and V8.
static LogicalResult verifyFormula(PoolingOp op, const PoolSpec &spec,
                                   bool isInteger) {
  if (!(spec.p > 0) || std::isinf(spec.p))
    return op->emitOpError()
           << "expected a finite 'p' above 0, found " << spec.p;
  if (isInteger && spec.p != 2)
    return op->emitOpError()
           << "expected 'p' to be 2 on integers, found " << spec.p;
  if (failed(verifyRange(op, "min_count", spec.minCount, 0, kMaxExtent)))
    return failure();
  if (spec.divisor.constant == 0)
    return op->emitOpError("expected a non-zero 'divisor', found 0");
  return verifyRange(op, "divisor", spec.divisor.constant,
                     spec.form() == Form::Norm ? 1 : -INT32_MAX, INT32_MAX);
}

/// V5 and V9: what i1, i64 and a wider result may be combined with.
static LogicalResult verifyIntegerTypes(PoolingOp op, const PoolSpec &spec,
                                        Type element) {
  Type result = op.getResultElementType();
  if (result != element) {
    if (spec.form() != Form::Sum || spec.divisor.taps ||
        spec.divisor.constant != 1)
      return op->emitOpError()
             << "expected the element type " << element << " throughout, found "
             << result << ": only avg with 'divisor = 1' may widen";
    return verifyApplies(op, {"output_zero_point", "scale"}, false,
                         "on a result of the input's type", "on a wider one");
  }
  if (poolir::detail::isElementType(element))
    return success();
  if (!spec.selects())
    return op->emitOpError()
           << "expected " << element << " only on max and min"
           << (element.isInteger(1) ? ", or a sum into a wider type" : "")
           << ", found it on " << stringifyKind(spec.kind);
  return verifyApplies(op, {"input_zero_point", "output_zero_point", "scale"},
                       false, "on i8, i16 and i32",
                       "on i" + Twine(element.getIntOrFloatBitWidth()));
}

/// Checks that the clause `name`, if it is there, is a code of `type`.
static LogicalResult verifyCode(PoolingOp op, const PoolSpec &spec,
                                StringRef name, Type type) {
  if (auto real = getClause<FloatAttr>(op, name))
    return op->emitOpError()
           << "expected an integer '" << name << "' on integers, found "
           << real.getValueAsDouble();
  auto code = getClause<IntegerAttr>(op, name);
  if (!code || type.isInteger(64))
    return success();
  auto [low, high] = spec.quantization.codeRange(type);
  return verifyRange(op, name, code.getInt(), low, high);
}

/// G10, V4 and V7.
static LogicalResult verifyCodes(PoolingOp op, const PoolSpec &spec,
                                 Type element) {
  const Quantization &quantization = spec.quantization;
  if (spec.form() == Form::Norm &&
      quantization.rounding == IntRounding::DoubleRound)
    return op->emitOpError("expected 'int_rounding' double_round only on avg, "
                           "max and min, found it on lp");
  return failure(
      failed(verifyIntegerTypes(op, spec, element)) ||
      failed(verifyCode(op, spec, "empty_value", op.getResultElementType())) ||
      failed(verifyCode(op, spec, "pad_value", element)) ||
      failed(verifyCode(op, spec, "input_zero_point", element)) ||
      failed(verifyCode(op, spec, "output_zero_point", element)) ||
      failed(verifyRange(op, "scale multiplier", quantization.multiplier, 1,
                         INT32_MAX)) ||
      failed(verifyRange(op, "scale shift", quantization.shift, 0, 62)));
}

LogicalResult poolir::detail::verifyClauses(PoolingOp op) {
  if (failed(verifyLists(op)))
    return failure();
  PoolSpec spec = op.getSpec();
  Type element = op.getElementType();
  bool isInteger = isa<IntegerType>(element);
  return failure(failed(verifyWindows(op, spec)) ||
                 failed(verifyApplicability(op, spec, isInteger)) ||
                 failed(verifyFormula(op, spec, isInteger)) ||
                 (isInteger && failed(verifyCodes(op, spec, element))));
}
