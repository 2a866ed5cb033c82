//===- Build.cpp - The pool op for a pooling ------------------------------===//

#include "Import/Absorb/Build.h"
#include "Dialect/Pool/IR/Detail.h"
#include "Import/Absorb/Fit.h"
#include "Import/Absorb/Layout.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

/// Pads are attributes, so with them it may be the surplus windows that go.
static bool cutsResult(const Axis &axis, int64_t size) {
  return axis.hasSurplus && axis.isPadded() &&
         (ShapedType::isDynamic(size) || ShapedType::isDynamic(axis.outputs) ||
          axis.reach() < 1);
}

std::optional<Refusal> checkBuildable(const Pooling &pooling) {
  for (auto [number, axis] : llvm::enumerate(pooling.axes))
    if (cutsResult(axis, pooling.input.sizeOf(number)) &&
        pooling.result.dimOf(number) == kNoDim)
      return Refusal{"the destination is empty or does not fit the input"};
  for (auto [number, axis] : llvm::enumerate(pooling.axes))
    if (axis.isSpatial && pooling.direction == Direction::Gradient &&
        !pooling.forwardInput &&
        ShapedType::isDynamic(pooling.result.sizeOf(number)))
      return Refusal{"a spatial size of the gradient is dynamic"};
  OrRefusal<ImageLayout> layout = chooseLayout(pooling);
  if (!layout)
    return layout.refusal;
  const PoolSpec &spec = layout->spec;
  if (spec.kernelTaps() > kMaxExtent ||
      llvm::any_of(spec.windows, [](const Window &window) {
        return window.kernel > kMaxWindowParameter;
      }))
    return Refusal{"the window is empty or too large"};
  SmallVector<int64_t> plane, outputs;
  for (auto [axis, size, group] : llvm::zip(
           pooling.input.axes, shapeOf(pooling.input.tensor), layout->groups))
    if (spec.axisOf(group)) {
      plane.push_back(
          axis == kNoDim ? size : maxOf(size, getImage(pooling).sizeOf(axis)));
      outputs.push_back(axis == kNoDim ? 1 : pooling.axes[axis].outputs);
    }
  // The result's own type may state fewer sizes than follow from the input.
  auto inferred = llvm::map_to_vector(
      pooling.axes, [](const Axis &axis) { return axis.outputs; });
  // A dynamic input is at least as large as its windows span.
  auto spanned = llvm::map_to_vector(pooling.axes, [](const Axis &axis) {
    if (!axis.isSpatial || axis.isWhole || axis.outputs < 1 ||
        axis.outputs > kMaxExtent)
      return axis.outputs;
    return std::max<int64_t>(axis.window.leastInput(axis.outputs), 1);
  });
  bool spansTooMuch =
      llvm::any_of(llvm::zip(pooling.axes, spanned), [](const auto &each) {
        return std::get<0>(each).isSpatial && std::get<1>(each) > kMaxExtent;
      });
  bool addressesPlane = spec.isAdaptive() || pooling.forwardInput;
  if (spansTooMuch || !llvm::all_of(plane, detail::isSpatialSize) ||
      !llvm::all_of(outputs, detail::isSpatialSize) ||
      (addressesPlane && detail::staticProduct(plane) > kMaxExtent) ||
      std::max({detail::staticProduct(shapeOf(pooling.input.tensor)),
                detail::staticProduct(shapeOf(pooling.result.tensor)),
                detail::staticProduct(inferred),
                detail::staticProduct(spanned)}) > kMaxElements)
    return Refusal{"the input or the output is empty or too large"};
  if (auto type = dyn_cast<RankedTensorType>(pooling.result.tensor.getType());
      type && type.getEncoding())
    return Refusal{"the result has an encoding"};
  return std::nullopt;
}

/// Pool ops take integers without a sign.
static Type signlessElement(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return element.isInteger() ? IntegerType::get(element.getContext(),
                                                element.getIntOrFloatBitWidth())
                             : element;
}

namespace {
class OpMaker {
public:
  OpMaker(OpBuilder &builder, Location loc, const Pooling &pooling)
      : b(builder), loc(loc), pooling(pooling), layout(*chooseLayout(pooling)),
        element(signlessElement(pooling.result.tensor)) {}

  Value build();

private:
  OpFoldResult sizeOf(Size size);
  OpFoldResult getOutputs(size_t dim);
  OpFoldResult countWindows(Value input, size_t dim);
  Value cut(Value input);
  Value asImage(Value tensor);
  Value asType(Value tensor, Type type);
  Value constant(double value);
  Value pool(Value input, Value destination);
  Value poolUnlessEmpty(Value input, Value destination);
  Value combineWithStart(Value pooled);
  Value slice(Value tensor, ArrayRef<OpFoldResult> offsets,
              ArrayRef<OpFoldResult> sizes);
  const Axis &axisOf(size_t dim) const;
  Dims getSources(ArrayRef<OpFoldResult> pooled) const;

  OpBuilder &b;
  Location loc;
  const Pooling &pooling;
  ImageLayout layout;
  /// That of the result.
  Type element;
};
} // namespace

/// The axis along a dimension of the input.
const Axis &OpMaker::axisOf(size_t dim) const {
  static const Axis unit;
  int axis = pooling.input.axes[dim];
  return axis == kNoDim ? unit : pooling.axes[axis];
}

/// A size, from as early a tensor as has it, so that later ones can go.
OpFoldResult OpMaker::sizeOf(Size size) {
  auto [tensor, dim] = size;
  if (ShapedType::isStatic(shapeOf(tensor)[dim]))
    return b.getIndexAttr(shapeOf(tensor)[dim]);
  while (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return empty.getDynamicSize(dim);
  return tensor::DimOp::create(b, loc, tensor, dim).getResult();
}

OpFoldResult OpMaker::countWindows(Value input, size_t dim) {
  OpFoldResult size = sizeOf({input, dim});
  Window window = axisOf(dim).window;
  window.padBegin = maxOf(window.padBegin, 0);
  if (auto value = dyn_cast<Value>(size))
    return OutputSizeOp::create(b, loc, value, window).getSize();
  return b.getIndexAttr(window.outputSize(*getConstantIntValue(size)));
}

/// The size of the result along a dimension of the input.
OpFoldResult OpMaker::getOutputs(size_t dim) {
  const Axis &axis = axisOf(dim);
  Value input = pooling.input.tensor;
  if (!axis.isSpatial && ShapedType::isDynamic(axis.outputs))
    return sizeOf({input, dim});
  if (pooling.forwardInput)
    return sizeOf({pooling.forwardInput, dim});
  if (axis.isSpatial && pooling.direction == Direction::Gradient)
    return b.getIndexAttr(pooling.result.sizeOf(pooling.input.axes[dim]));
  if (ShapedType::isStatic(axis.outputs))
    return b.getIndexAttr(axis.outputs);
  return axis.givenOutputs.first ? sizeOf(axis.givenOutputs)
                                 : countWindows(input, dim);
}

Value OpMaker::slice(Value tensor, ArrayRef<OpFoldResult> offsets,
                     ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> ones(sizes.size(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(b, loc, tensor, offsets, sizes, ones);
}

/// Leaves out the part of the input that no window reaches, where it must go.
Value OpMaker::cut(Value input) {
  ArrayRef<int64_t> shape = shapeOf(input);
  SmallVector<OpFoldResult> offsets, sizes(shape.size());
  for (auto [dim, size] : llvm::enumerate(shape)) {
    const Axis &axis = axisOf(dim);
    int64_t skipped = maxOf(-axis.window.padBegin, 0);
    offsets.push_back(b.getIndexAttr(skipped));
    if (axis.hasSurplus && !cutsResult(axis, size))
      sizes[dim] = affine::makeComposedFoldedAffineApply(
          b, loc,
          (b.getAffineSymbolExpr(0) - 1) * axis.window.stride +
              (axis.window.span() - maxOf(axis.window.padBegin, 0)),
          {getOutputs(dim)});
    else if (skipped > 0)
      sizes[dim] = b.getIndexAttr(size - skipped);
  }
  if (llvm::none_of(sizes, [](OpFoldResult size) { return bool(size); }))
    return input;
  for (auto [dim, size] : llvm::enumerate(sizes))
    size = size ? size : sizeOf({input, dim});
  return slice(input, offsets, sizes);
}

Value OpMaker::asImage(Value tensor) {
  return regroup(b, loc, tensor, layout.groups,
                 identityDims(layout.spec.rank()));
}

Value OpMaker::asType(Value tensor, Type type) {
  if (getElementTypeOrSelf(tensor) == type)
    return tensor;
  return tensor::BitcastOp::create(
      b, loc, cast<TensorType>(tensor.getType()).clone(type), tensor);
}

Value OpMaker::constant(double value) {
  if (isa<FloatType>(element))
    return arith::ConstantOp::create(b, loc, b.getFloatAttr(element, value));
  APInt code(64, int64_t(value), /*isSigned=*/true);
  return arith::ConstantOp::create(
      b, loc,
      b.getIntegerAttr(element, code.trunc(element.getIntOrFloatBitWidth())));
}

Value OpMaker::pool(Value input, Value destination) {
  PoolOperands operands{input, destination};
  if (pooling.direction == Direction::Gradient)
    operands = {destination, input};
  if (pooling.forwardInput)
    operands.savedInput = asImage(pooling.forwardInput);
  return createPoolingOp(b, loc, pooling.direction, layout.spec, operands)
      ->getResult(0);
}

/// A reduction over no elements gives its start value, while a pool op refuses
/// an empty image (G7).
Value OpMaker::poolUnlessEmpty(Value input, Value destination) {
  const PoolSpec &spec = layout.spec;
  if (!spec.isAdaptive() || !pooling.start)
    return pool(input, destination);
  Value zero = arith::ConstantIndexOp::create(b, loc, 0), isEmpty;
  for (auto [dim, size] : llvm::enumerate(shapeOf(input))) {
    if (!spec.axisOf(dim) || ShapedType::isStatic(size))
      continue;
    Value is = arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq,
                                     cast<Value>(sizeOf({input, dim})), zero);
    isEmpty = isEmpty ? arith::OrIOp::create(b, loc, isEmpty, is) : is;
  }
  auto branch = scf::IfOp::create(b, loc, destination.getType(), isEmpty,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  // The mean of nothing is 0 / 0.
  Value value = constant(spec.divisor.taps ? NAN : *pooling.start);
  scf::YieldOp::create(
      b, loc, linalg::FillOp::create(b, loc, value, destination).getResults());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, loc, pool(input, destination));
  return branch.getResult(0);
}

/// A max or min that starts from another value than its identity is combined
/// with that afterwards, in place.
Value OpMaker::combineWithStart(Value pooled) {
  const PoolSpec &spec = pooling.spec;
  Pooling unbounded = pooling;
  unbounded.start.reset();
  bool ignoresNan = spec.nan == NanMode::Ignore;
  if (!spec.selects() || !pooling.start ||
      isNeutral(unbounded, element, *pooling.start) ||
      (ignoresNan && std::isnan(*pooling.start)))
    return pooled;
  std::string name = "arith." + stringifyKind(spec.kind).str();
  if (isa<FloatType>(element))
    name += ignoresNan ? "numf" : "imumf";
  else
    name += spec.quantization.isUnsigned ? "ui" : "si";
  Value start = constant(*pooling.start);
  unsigned rank = shapeOf(pooled).size();
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  auto combine = [&](OpBuilder &inner, Location, ValueRange elements) {
    Operation *combined = inner.create(loc, inner.getStringAttr(name),
                                       {elements[0], start}, element);
    linalg::YieldOp::create(inner, loc, combined->getResults());
  };
  return linalg::GenericOp::create(b, loc, pooled.getType(), ValueRange(),
                                   pooled, b.getMultiDimIdentityMap(rank),
                                   iterators, combine)
      .getResult(0);
}

/// The dimension of the input that each of the result comes from. One of size 1
/// has none if that would make it move.
Dims OpMaker::getSources(ArrayRef<OpFoldResult> pooled) const {
  Dims sources;
  for (int axis : pooling.result.axes)
    sources.push_back(axis == kNoDim ? kNoDim : pooling.input.dimOf(axis));
  if (llvm::is_sorted(llvm::filter_to_vector(
          sources, [](int source) { return source != kNoDim; })))
    return sources;
  for (int &source : sources)
    if (source != kNoDim && isa<Attribute>(pooled[source]) &&
        isOneInteger(pooled[source]))
      source = kNoDim;
  return sources;
}

/// The dimensions in the order of their sources. Those without one stay put.
static SmallVector<int64_t> sortBySource(ArrayRef<int> sources) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(sources.size()));
  auto places = llvm::filter_to_vector(
      order, [&](int64_t dim) { return sources[dim] != kNoDim; });
  auto sorted = places;
  llvm::sort(sorted,
             [&](int64_t x, int64_t y) { return sources[x] < sources[y]; });
  for (auto [place, dim] : llvm::zip(places, sorted))
    order[place] = dim;
  return order;
}

Value OpMaker::build() {
  const View &result = pooling.result;
  Value input =
      cut(asType(pooling.input.tensor, signlessElement(pooling.input.tensor)));
  SmallVector<OpFoldResult> wanted, pooled;
  for (auto [dim, size] : llvm::enumerate(shapeOf(pooling.input.tensor))) {
    wanted.push_back(getOutputs(dim));
    pooled.push_back(cutsResult(axisOf(dim), size) ? countWindows(input, dim)
                                                   : wanted.back());
  }

  Dims sources = getSources(pooled);
  SmallVector<int64_t> order = sortBySource(sources);
  Dims groups;
  SmallVector<OpFoldResult> sizes, keptSizes;
  for (int64_t dim : order) {
    int source = sources[dim];
    groups.push_back(source == kNoDim ? kNoDim : layout.groups[source]);
    sizes.push_back(source == kNoDim ? b.getIndexAttr(1) : pooled[source]);
    keptSizes.push_back(source == kNoDim ? sizes.back() : wanted[source]);
  }

  // The reshapes of this destination cancel, so bufferization returns no view.
  Dims all = identityDims(layout.spec.rank());
  Value empty = tensor::EmptyOp::create(b, loc, sizes, element);
  Value destination = regroup(b, loc, empty, groups, all);
  Value value = combineWithStart(poolUnlessEmpty(asImage(input), destination));
  value = regroup(b, loc, value, all, groups, sizes);
  if (keptSizes != sizes) {
    // Returned as it is, the strided slice would be cast to a dense buffer.
    SmallVector<OpFoldResult> zeros(sizes.size(), b.getIndexAttr(0));
    Value dense = tensor::EmptyOp::create(b, loc, keptSizes, element);
    value =
        linalg::CopyOp::create(b, loc, slice(value, zeros, keptSizes), dense)
            ->getResult(0);
  }
  if (!isIdentityPermutation(order)) {
    SmallVector<int64_t> back = invertPermutationVector(order);
    Value target = tensor::EmptyOp::create(
        b, loc, applyPermutation(keptSizes, back), element);
    value =
        linalg::TransposeOp::create(b, loc, value, target, back)->getResult(0);
  }
  value = asType(value, getElementTypeOrSelf(result.tensor));
  if (value.getType() == result.tensor.getType())
    return value;
  return tensor::CastOp::create(b, loc, result.tensor.getType(), value);
}

Value build(OpBuilder &builder, Location loc, const Pooling &pooling) {
  assert(!checkBuildable(pooling) && "expected a pooling that has a pool op");
  return OpMaker(builder, loc, pooling).build();
}

} // namespace poolir::import
