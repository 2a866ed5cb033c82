//===- Point.cpp - One element of any pooling op, as scalar code ----------===//

#include "Emit/Point.h"
#include "Emit/Derivative.h"
#include "Emit/Elements.h"
#include "Emit/Taps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

Index flatten(ArrayRef<Index> coordinates, ArrayRef<Index> sizes) {
  Index flat = 0;
  for (auto [coordinate, size] : llvm::zip_equal(coordinates, sizes))
    flat = flat * size + coordinate;
  return flat;
}

Value widenIndex(Emitter &b, Value stored) {
  if (!getElementTypeOrSelf(stored).isInteger(8))
    return stored;
  Lanes lanes = Lanes::of(stored);
  Type type = lanes.type(b.getI32Type());
  if (lanes.scalable || lanes.isScalar())
    return arith::ExtUIOp::create(b, type, stored);
  // LLVM undoes an extension to compare bytes, and must then widen every mask.
  Value repeated = shuffle(b, stored, lanes.count * 4,
                           [](int64_t lane) { return lane / 4; });
  return apply<arith::AndIOp>(
      b, vector::BitCastOp::create(b, cast<VectorType>(type), repeated), 0xff);
}

/// `position` as an element of the indices.
static Value narrowIndex(Emitter &b, const Problem &problem, Value position) {
  Type type = problem.indexType;
  Lanes lanes = Lanes::of(position);
  bool hasNarrowMasks =
      problem.direction == Direction::Forward && !problem.comparesFloats &&
      (bytesOf(problem.accumulator()) < 4 || problem.element.isF16());
  if (!type.isInteger(8) || lanes.scalable || lanes.isScalar() ||
      hasNarrowMasks)
    return convert(b, position, type);
  // LLVM would make all choices among bytes, and must then narrow every mask.
  Value bytes =
      vector::BitCastOp::create(b, VectorType::get(lanes.count * 4, type),
                                apply<arith::ShLIOp>(b, position, 24));
  return shuffle(b, bytes, lanes.count,
                 [](int64_t lane) { return 4 * lane + 3; });
}

Value encodeIndex(Emitter &b, const Problem &problem, const Shape &shape,
                  Value position, const TensorPlace &place, Value isEmpty) {
  Type type = problem.indexType;
  Value index = narrowIndex(b, problem, position);
  if (problem.spec.indexEncoding == IndexEncoding::Tensor) {
    Index base = place.plane * shape.imagePlane() * shape.inner;
    index = apply<arith::MulIOp>(b, index, shape.inner.value(b, type));
    index = apply<arith::AddIOp>(
        b, index, apply<arith::AddIOp>(b, place.inner, base.value(b, type)));
  }
  return isEmpty ? select(b, isEmpty, integerLike(b, index, -1), index) : index;
}

namespace {
class PointEmitter {
public:
  PointEmitter(Emitter &b, PoolingOp op, const Problem &problem,
               const Shape &shape, const Plan *plan,
               ArrayRef<Index> coordinates, ElementReader read,
               ElementReader readSource)
      : b(b), roles(op.getRoles()), problem(problem), spec(problem.spec),
        shape(shape), plan(plan),
        reduction(b, problem, plan,
                  problem.direction == Direction::Forward ? bool(roles.indices)
                                                          : spec.selects()),
        coordinates(coordinates),
        spatial(coordinates.slice(spec.firstSpatialDim(), spec.spatialRank)),
        read(read), readSource(readSource) {}

  Values pool() const;
  /// Gathers from the windows that cover this element, for a gradient or for
  /// unpooling.
  Value gather() const;

private:
  Value readAt(Value operand, ArrayRef<Index> position) const {
    SmallVector<Index> at(coordinates);
    llvm::copy(position, at.begin() + spec.firstSpatialDim());
    return (problem.direction == Direction::Forward ? readSource
                                                    : read)(operand, at);
  }
  /// Unpooling follows an index that lies outside its window (I3).
  bool comesFromAnywhere() const {
    return problem.direction == Direction::Unpool &&
           spec.indexEncoding != IndexEncoding::Window;
  }
  Partial reduceWindow(Value image, ArrayRef<Index> window) const;
  Value encode(Value position, Value isEmpty) const;
  Value isTapOf(ArrayRef<Index> window) const;
  Value isWinnerOf(ArrayRef<Index> source, ArrayRef<Index> window) const;
  Value reaches(ArrayRef<Index> source) const;
  Span sourcesAlong(unsigned dim) const;
  Value shareOf(ArrayRef<Index> source) const;
  Value addShares(const Reduction &sum, ArrayRef<Index> outer) const;
  Value findLast(ArrayRef<Index> outer, Value soFar) const;

  Emitter &b;
  PoolOperands roles;
  const Problem &problem;
  const PoolSpec &spec;
  const Shape &shape;
  const Plan *plan;
  Reduction reduction;
  ArrayRef<Index> coordinates, spatial;
  ElementReader read, readSource;
};
} // namespace

Partial PointEmitter::reduceWindow(Value image, ArrayRef<Index> window) const {
  SmallVector<AxisTaps, 0> taps;
  for (auto [axis, index] : llvm::zip_equal(shape.axes, window))
    taps.emplace_back(reduction, axis, index,
                      AxisTaps::Options{/*count=*/1, /*loop=*/true});
  return reduceAxes<AxisTaps>(taps, {}, 1,
                              [&](ArrayRef<Index> position) {
                                return Bundle{
                                    reduction.widen(readAt(image, position))};
                              })
      .front();
}

Value PointEmitter::encode(Value position, Value isEmpty) const {
  Index inner = spec.layout == Layout::ChannelsFirst ? 0 : coordinates.back();
  TensorPlace place{
      flatten(coordinates.take_front(shape.outer.size()), shape.outer),
      inner.value(b, problem.indexType)};
  return encodeIndex(b, problem, shape, position, place, isEmpty);
}

Values PointEmitter::pool() const {
  Partial reduced = reduceWindow(roles.image, spatial);
  WindowCounts counts = countTaps(b, spec, shape.axes, spatial);
  Values results = {reduction.finish(reduced.value, counts)};
  if (roles.indices)
    results.push_back(encode(reduced.number, counts.isEmpty));
  return results;
}

/// A dilated window may span this element and still miss it. Null means yes.
Value PointEmitter::isTapOf(ArrayRef<Index> window) const {
  Value isTap;
  for (auto [axis, index, at] : llvm::zip_equal(shape.axes, window, spatial)) {
    if (axis.dilation() == 1)
      continue;
    Index offset = at - axis.start(index);
    Index rest = offset - floorDiv(offset, axis.dilation()) * axis.dilation();
    isTap = both(b, isTap, isLess(b, rest, 1));
  }
  return isTap;
}

Value PointEmitter::isWinnerOf(ArrayRef<Index> source,
                               ArrayRef<Index> window) const {
  Index own = 0;
  for (auto [axis, index, at] : llvm::zip_equal(shape.axes, window, spatial)) {
    Index step = at;
    if (spec.indexEncoding == IndexEncoding::Window)
      step = floorDiv(at - axis.start(index), axis.dilation());
    own = own + step * axis.indexWeight;
  }
  Value position = own.value(b, b.getI32Type());
  if (roles.indices)
    return compare(b, arith::CmpIPredicate::eq, read(roles.indices, source),
                   encode(position, {}));
  return compare(b, arith::CmpIPredicate::eq,
                 reduceWindow(roles.savedInput, window).number, position);
}

/// Whether the pooled element at `source` goes to this one. Null means yes.
Value PointEmitter::reaches(ArrayRef<Index> source) const {
  ArrayRef<Index> window =
      source.slice(spec.firstSpatialDim(), spec.spatialRank);
  Value takes = comesFromAnywhere() ? Value() : isTapOf(window);
  return spec.selects() ? both(b, takes, isWinnerOf(source, window)) : takes;
}

/// The coordinates in `dim` of the pooled elements that may go to this one.
Span PointEmitter::sourcesAlong(unsigned dim) const {
  Span own{coordinates[dim], coordinates[dim] + 1};
  if (std::optional<unsigned> number = spec.axisOf(dim)) {
    const Axis &axis = shape.axes[*number];
    return comesFromAnywhere() ? Span{0, axis.output} : axis.covering(own);
  }
  if (comesFromAnywhere() && spec.indexEncoding == IndexEncoding::Tensor)
    return {0, dim < shape.outer.size() ? shape.outer[dim] : shape.inner};
  return own;
}

Value PointEmitter::shareOf(ArrayRef<Index> source) const {
  ArrayRef<Index> window =
      source.slice(spec.firstSpatialDim(), spec.spatialRank);
  Value share =
      widenFloat(b, readSource(roles.pooled, source), reduction.nativeF16);
  if (!spec.selects()) {
    WindowCounts counts = countTaps(b, spec, shape.axes, window);
    share = reduction.share(share, counts);
    if (spec.form() == Form::Norm)
      share =
          lpShare(b, spec.p, share,
                  reduction.root(reduction.share(
                      reduceWindow(roles.savedInput, window).value, counts)));
  }
  Value takes = reaches(source);
  return takes ? select(b, takes, share, floatLike(b, share, 0)) : share;
}

Value PointEmitter::addShares(const Reduction &sum,
                              ArrayRef<Index> outer) const {
  if (outer.size() == spec.rank())
    return shareOf(outer);
  return reduceRange(sum, sourcesAlong(outer.size()), {}, 1,
                     [&](const Index &index) {
                       SmallVector<Index> source(outer);
                       source.push_back(index);
                       return Bundle{{addShares(sum, source)}};
                     })
      .front()
      .value;
}

/// The bits of the last value that unpooling sends here, or else `soFar`.
Value PointEmitter::findLast(ArrayRef<Index> outer, Value soFar) const {
  if (outer.size() == spec.rank())
    return select(b, reaches(outer), bitsOf(b, readSource(roles.pooled, outer)),
                  soFar);
  Span sources = sourcesAlong(outer.size());
  return foldRange(b, sources.begin, sources.end, soFar,
                   [&](const Index &index, ValueRange carried) {
                     SmallVector<Index> source(outer);
                     source.push_back(index);
                     return Values{findLast(source, carried[0])};
                   })
      .front();
}

Value PointEmitter::gather() const {
  Type element = problem.element;
  if (problem.direction == Direction::Unpool) {
    Type bits = b.getIntegerType(element.getIntOrFloatBitWidth());
    return bitcast(b, findLast({}, constant(b, {}, b.getZeroAttr(bits))),
                   element);
  }
  Problem summed = problem.ofShares();
  Value sum = addShares({b, summed, plan, /*withIndices=*/false}, {});
  if (spec.form() == Form::Norm)
    sum = lpGradient(
        b, spec.p, sum,
        widenFloat(b, readAt(roles.savedInput, spatial), reduction.nativeF16));
  return narrowFloat(b, sum, element, reduction.nativeF16, Origin::Any);
}

Values emitPoint(Emitter &b, PoolingOp op, const Problem &problem,
                 const Shape &shape, const Plan *plan,
                 ArrayRef<Index> coordinates, ElementReader read,
                 ElementReader readSource) {
  PointEmitter emitter(b, op, problem, shape, plan, coordinates, read,
                       readSource ? readSource : read);
  return problem.direction == Direction::Forward ? emitter.pool()
                                                 : Values{emitter.gather()};
}

} // namespace poolir
