//===- PoolSpec.cpp - Between attributes and PoolSpec ---------------------===//

#include "Detail.h"

using namespace mlir;
using namespace poolir;
using poolir::detail::getClause;

std::pair<int64_t, int64_t> Quantization::codeRange(Type type) const {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (isUnsigned)
    return {0, static_cast<int64_t>(llvm::maxUIntN(bits))};
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

PoolSpec::PoolSpec(Kind kind, Layout layout, unsigned spatialRank)
    : kind(kind), layout(layout), spatialRank(spatialRank) {
  if (traitsOf(kind).countsTaps)
    divisor.taps = TapCount::Valid;
}

PoolSpec::PoolSpec(Kind kind, Layout layout, ArrayRef<Window> windows)
    : PoolSpec(kind, layout, windows.size()) {
  this->windows.assign(windows);
}

std::optional<unsigned> PoolSpec::axisOf(unsigned dim) const {
  if (dim < firstSpatialDim() || dim >= firstSpatialDim() + spatialRank)
    return std::nullopt;
  return dim - firstSpatialDim();
}

int64_t PoolSpec::kernelTaps() const {
  uint64_t taps = 1;
  for (const Window &window : windows)
    taps = llvm::SaturatingMultiply<uint64_t>(taps, window.kernel);
  return static_cast<int64_t>(std::min<uint64_t>(taps, INT64_MAX));
}

bool PoolSpec::spansSources(const Window &window) const {
  int64_t span = window.span(), pad = std::max(window.padBegin, window.padEnd);
  if (window.isSame())
    pad = span / 2;
  // Overhang moves the last window away from its sources.
  bool overhangs =
      !window.isSame() && window.rule != SizeRule::Floor && window.stride > 1;
  if (overhangs || padMode == PadMode::Wrap)
    return repeatsInput() && pad == 0;
  return (padMode == PadMode::Reflect && 2 * pad < span) ||
         (padMode == PadMode::Symmetric && 2 * pad <= span) ||
         (padMode == PadMode::Edge && pad < span);
}

bool PoolSpec::repeatsOwnTaps() const {
  return repeatsInput() && llvm::all_of(windows, [&](const Window &window) {
           return spansSources(window) && window.span() == window.kernel;
         });
}

static TypedAttr getCode(Type type, int64_t code) {
  return IntegerAttr::get(
      type, APInt(64, code, true).trunc(type.getIntOrFloatBitWidth()));
}

/// The f64 or i64 `number` of a clause, as an element.
static TypedAttr getElement(Type type, Attribute number) {
  auto integer = dyn_cast<IntegerAttr>(number);
  if (!isa<FloatType>(type))
    return getCode(type, integer.getInt());
  return FloatAttr::get(type, integer
                                  ? static_cast<double>(integer.getInt())
                                  : cast<FloatAttr>(number).getValueAsDouble());
}

TypedAttr PoolSpec::getEmptyValue(Type type) const {
  if (emptyValue)
    return getElement(type, emptyValue);
  if (isa<FloatType>(type)) {
    if (selects())
      return FloatAttr::get(type, picksGreatest() ? -HUGE_VAL : HUGE_VAL);
    return FloatAttr::get(type,
                          skipsNans() && minCount > 0 ? std::nan("") : 0.0);
  }
  if (!selects())
    return getCode(type, quantization.outputZeroPoint);
  auto [lowest, highest] = quantization.codeRange(type);
  return getCode(type, picksGreatest() ? lowest : highest);
}

TypedAttr PoolSpec::getPadValue(Type type) const {
  return getElement(
      type, padValue ? padValue
                     : Builder(type.getContext())
                           .getI64IntegerAttr(quantization.inputZeroPoint));
}

namespace {
/// A clause with one entry per axis.
struct AxisClause {
  StringLiteral name;
  int64_t Window::*field;
  bool required;
};
constexpr AxisClause kAxisClauses[] = {{"kernel", &Window::kernel, true},
                                       {"strides", &Window::stride, true},
                                       {"dilations", &Window::dilation, false},
                                       {"pad_begin", &Window::padBegin, false},
                                       {"pad_end", &Window::padEnd, false}};
} // namespace

template <typename AttrT, typename T>
static void readClause(Operation *op, StringRef name, T &into) {
  if (auto attr = getClause<AttrT>(op, name))
    into = attr.getValue();
}

static void readInteger(Operation *op, StringRef name, int64_t &into) {
  if (auto attr = getClause<IntegerAttr>(op, name))
    into = attr.getInt();
}

SizeRule poolir::detail::getSizeRule(Operation *op) {
  if (auto pad = getClause<AutoPadAttr>(op, "auto_pad"))
    return pad.getValue() == AutoPad::SameUpper ? SizeRule::SameUpper
                                                : SizeRule::SameLower;
  Rounding rounding = Rounding::Floor;
  readClause<RoundingAttr>(op, "rounding", rounding);
  if (rounding == Rounding::Floor)
    return SizeRule::Floor;
  return rounding == Rounding::Ceil ? SizeRule::Ceil : SizeRule::CeilKeep;
}

void poolir::detail::addSizeRule(Builder &builder, NamedAttrList &attrs,
                                 SizeRule rule) {
  switch (rule) {
  case SizeRule::Floor:
    return;
  case SizeRule::Ceil:
    return attrs.append("rounding",
                        builder.getAttr<RoundingAttr>(Rounding::Ceil));
  case SizeRule::CeilKeep:
    return attrs.append("rounding",
                        builder.getAttr<RoundingAttr>(Rounding::CeilKeep));
  case SizeRule::SameUpper:
    return attrs.append("auto_pad",
                        builder.getAttr<AutoPadAttr>(AutoPad::SameUpper));
  case SizeRule::SameLower:
    return attrs.append("auto_pad",
                        builder.getAttr<AutoPadAttr>(AutoPad::SameLower));
  }
}

bool PoolingOp::hasOnlyClauses(ArrayRef<StringRef> known) {
  // The others are no clauses: they describe operands and bodies.
  constexpr StringLiteral kAlways[] = {
      "kind",    "layout",        "plan",         "operandSegmentSizes",
      "pooling", "prologue_maps", "epilogue_maps"};
  NamedAttrList clauses;
  (*this)->getName().populateInherentAttrs(*this, clauses);
  return llvm::all_of(clauses, [&](NamedAttribute clause) {
    StringRef name = clause.getName();
    return llvm::is_contained(kAlways, name) || llvm::is_contained(known, name);
  });
}

PlanAttr PoolingOp::getPlanAttr() { return getClause<PlanAttr>(*this, "plan"); }

std::optional<Plan> PoolingOp::getPlan() {
  PlanAttr attr = getPlanAttr();
  return attr ? attr.getPlan() : std::nullopt;
}

void PoolingOp::setPlan(const Plan &plan) {
  (*this)->setAttr("plan", PlanAttr::get(getContext(), plan, std::nullopt));
}

PoolSpec PoolingOp::getSpec() {
  Operation *op = *this;
  Kind kind = Kind::Max;
  readClause<KindAttr>(op, "kind", kind);
  PoolSpec spec(kind, getClause<LayoutAttr>(op, "layout").getValue(),
                getSpatialRank());

  if (getClause<DenseI64ArrayAttr>(op, "kernel"))
    spec.windows.resize(spec.spatialRank);
  for (auto [axis, window] : llvm::enumerate(spec.windows)) {
    window.rule = detail::getSizeRule(op);
    for (const AxisClause &clause : kAxisClauses)
      if (auto values = getClause<DenseI64ArrayAttr>(op, clause.name))
        window.*clause.field = values.asArrayRef()[axis];
  }

  readClause<PadModeAttr>(op, "pad_mode", spec.padMode);
  spec.padValue = getClause<TypedAttr>(op, "pad_value");
  readClause<TapCountAttr>(op, "divisor", spec.divisor.taps);
  if (auto constant = getClause<IntegerAttr>(op, "divisor"))
    spec.divisor = {std::nullopt, constant.getInt()};
  if (auto p = getClause<FloatAttr>(op, "p"))
    spec.p = p.getValueAsDouble();
  readClause<NanModeAttr>(op, "nan", spec.nan);
  readInteger(op, "min_count", spec.minCount);
  spec.emptyValue = getClause<TypedAttr>(op, "empty_value");
  readClause<IndexEncodingAttr>(op, "index_encoding", spec.indexEncoding);

  Quantization &quantization = spec.quantization;
  quantization.isUnsigned =
      getClause<UnitAttr>(op, "is_unsigned") || getElementType().isInteger(1);
  readInteger(op, "input_zero_point", quantization.inputZeroPoint);
  readInteger(op, "output_zero_point", quantization.outputZeroPoint);
  if (auto scale = getClause<DenseI64ArrayAttr>(op, "scale")) {
    quantization.multiplier = scale.asArrayRef()[0];
    quantization.shift = scale.asArrayRef()[1];
  }
  readClause<IntRoundingAttr>(op, "int_rounding", quantization.rounding);
  return spec;
}

static void addWindows(Builder &builder, NamedAttrList &attrs,
                       ArrayRef<Window> windows) {
  for (const AxisClause &clause : kAxisClauses) {
    auto values = llvm::map_to_vector(
        windows, [&](const Window &window) { return window.*clause.field; });
    if (clause.required ||
        llvm::count(values, Window().*clause.field) != int64_t(values.size()))
      attrs.append(clause.name, builder.getDenseI64ArrayAttr(values));
  }
  poolir::detail::addSizeRule(builder, attrs, windows.front().rule);
}

static void addQuantization(Builder &builder, NamedAttrList &attrs,
                            const Quantization &quantization) {
  if (quantization.isUnsigned)
    attrs.append("is_unsigned", builder.getUnitAttr());
  if (int64_t zero = quantization.inputZeroPoint)
    attrs.append("input_zero_point", builder.getI64IntegerAttr(zero));
  if (int64_t zero = quantization.outputZeroPoint)
    attrs.append("output_zero_point", builder.getI64IntegerAttr(zero));
  if (quantization.multiplier != 1 || quantization.shift != 0)
    attrs.append("scale", builder.getDenseI64ArrayAttr(
                              {quantization.multiplier, quantization.shift}));
  if (quantization.rounding != IntRounding::HalfAway)
    attrs.append("int_rounding",
                 builder.getAttr<IntRoundingAttr>(quantization.rounding));
}

NamedAttrList poolir::detail::toAttributes(Builder &builder,
                                           Direction direction,
                                           const PoolSpec &spec) {
  NamedAttrList attrs;
  attrs.append("layout", builder.getAttr<LayoutAttr>(spec.layout));
  if (!spec.isAdaptive())
    addWindows(builder, attrs, spec.windows);
  if (spec.indexEncoding != IndexEncoding::Plane)
    attrs.append("index_encoding",
                 builder.getAttr<IndexEncodingAttr>(spec.indexEncoding));
  if (direction == Direction::Unpool)
    return attrs;

  attrs.append("kind", builder.getAttr<KindAttr>(spec.kind));
  if (spec.padMode)
    attrs.append("pad_mode", builder.getAttr<PadModeAttr>(*spec.padMode));
  if (spec.padMode == PadMode::Constant && spec.padValue)
    attrs.append("pad_value", spec.padValue);
  const Divisor &divisor = spec.divisor;
  bool countsTaps = traitsOf(spec.kind).countsTaps;
  if (divisor.taps && !(countsTaps && divisor.taps == TapCount::Valid))
    attrs.append("divisor", builder.getAttr<TapCountAttr>(*divisor.taps));
  if (!divisor.taps && (countsTaps || divisor.constant != 1))
    attrs.append("divisor", builder.getI64IntegerAttr(divisor.constant));
  if (spec.p != 2)
    attrs.append("p", builder.getF64FloatAttr(spec.p));
  if (spec.nan != NanMode::Propagate)
    attrs.append("nan", builder.getAttr<NanModeAttr>(spec.nan));
  if (spec.skipsNans() && spec.minCount != 1)
    attrs.append("min_count", builder.getI64IntegerAttr(spec.minCount));
  if (spec.emptyValue)
    attrs.append("empty_value", spec.emptyValue);
  if (direction == Direction::Forward)
    addQuantization(builder, attrs, spec.quantization);
  return attrs;
}
