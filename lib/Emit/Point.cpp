//===- Point.cpp - One element of any pooling op, as scalar code ----------===//

#include "Emit/Point.h"
#include "Emit/Derivative.h"
#include "Emit/Elements.h"
#include "Emit/Padding.h"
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

Value encodeWinner(Emitter &b, const Problem &problem, const Shape &shape,
                   Value winner, ArrayRef<Value> starts,
                   const TensorPlace &place, Value isEmpty) {
  if (problem.spec.padMode) {
    TapSource source = locateTap(b, shape.axes, starts, winner);
    isEmpty = either(b, isEmpty, source.isConstant);
    if (problem.spec.indexEncoding != IndexEncoding::Window)
      winner = source.position;
  }
  return encodeIndex(b, problem, shape, winner, place, isEmpty);
}

Value widenBoolean(Emitter &b, Value value) {
  if (!getElementTypeOrSelf(value).isInteger(1))
    return value;
  return arith::ExtUIOp::create(b, typeLike(value, b.getI8Type()), value);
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
    return widenBoolean(b, (problem.direction == Direction::Forward
                                ? readSource
                                : read)(operand, at));
  }
  /// Unpooling follows an index that lies outside its window (I3).
  bool comesFromAnywhere() const {
    return problem.direction == Direction::Unpool &&
           spec.indexEncoding != IndexEncoding::Window;
  }
  Partial reduceWindow(Value image, ArrayRef<Index> window) const;
  WindowCounts countsOf(ArrayRef<Index> window) const;
  TensorPlace tensorPlace() const;
  Value isTapOf(ArrayRef<Index> window) const;
  Value isWinnerOf(ArrayRef<Index> source, ArrayRef<Index> window) const;
  Value reaches(ArrayRef<Index> source) const;
  Span sourcesAlong(unsigned dim) const;
  Value shareOf(ArrayRef<Index> source) const;
  Value addShares(const Reduction &sum, ArrayRef<Index> outer) const;
  Value addCopies(const Reduction &sum, ArrayRef<Index> copy) const;
  Value findLast(ArrayRef<Index> outer, Value soFar) const;

  Emitter &b;
  PoolOperands roles;
  const Problem &problem;
  const PoolSpec &spec;
  const Shape &shape;
  const Plan *plan;
  Reduction reduction;
  /// `spatial` may be a place in the padding that repeats this element.
  ArrayRef<Index> coordinates, spatial;
  ElementReader read, readSource;
};
} // namespace

Partial PointEmitter::reduceWindow(Value image, ArrayRef<Index> window) const {
  SmallVector<AxisTaps, 0> taps;
  for (auto [axis, index] : llvm::zip_equal(shape.axes, window))
    taps.emplace_back(reduction, axis, index,
                      AxisTaps::Options{/*count=*/1, /*loop=*/true});
  auto readTap = [&](ArrayRef<Source> sources) {
    return Bundle{reduction.widen(readOrPad(b, problem, sources, {}, [&] {
      return readAt(image, positionsOf(sources));
    }))};
  };
  return reduceAxes<AxisTaps>(taps, {}, 1, readTap).front();
}

WindowCounts PointEmitter::countsOf(ArrayRef<Index> window) const {
  WindowCounts counts = countTaps(b, spec, shape.axes, window);
  if (needsValidCount(spec))
    counts.valid = countValid(b, shape.axes, window);
  return counts;
}

TensorPlace PointEmitter::tensorPlace() const {
  Index inner = spec.layout == Layout::ChannelsFirst ? 0 : coordinates.back();
  return {flatten(coordinates.take_front(shape.outer.size()), shape.outer),
          inner.value(b, problem.indexType)};
}

Values PointEmitter::pool() const {
  Partial reduced = reduceWindow(roles.image, spatial);
  WindowCounts counts = countsOf(spatial);
  Values results = {reduction.finish(reduced, counts)}, starts;
  if (!roles.indices)
    return results;
  for (auto [axis, index] : llvm::zip_equal(shape.axes, spatial))
    if (spec.padMode)
      starts.push_back(axis.start(index).value(b, b.getI32Type()));
  results.push_back(encodeWinner(b, problem, shape, reduced.number, starts,
                                 tensorPlace(), counts.isEmpty));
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
  using arith::CmpIPredicate;
  Type i32 = b.getI32Type();
  Index own = 0;
  Value isFirstCopy;
  for (auto [axis, index, at, element] :
       llvm::zip(shape.axes, window, spatial,
                 coordinates.drop_front(spec.firstSpatialDim()))) {
    Index tap;
    if (problem.numbersTaps() || spec.repeatsInput())
      tap = floorDiv(at - axis.start(index), axis.dilation());
    own = own + (problem.numbersTaps() ? tap : element) * axis.indexWeight;
    // A position names all copies of an element, and only one may take it.
    if (spec.repeatsInput() && !problem.numbersTaps())
      isFirstCopy =
          both(b, isFirstCopy,
               compare(b, CmpIPredicate::eq, tap.value(b, i32),
                       findTap(b, axis, axis.start(index).value(b, i32),
                               element.value(b, i32))));
  }
  Value position = own.value(b, i32);
  if (!roles.indices)
    return compare(b, CmpIPredicate::eq,
                   reduceWindow(roles.savedInput, window).number, position);
  return both(
      b, isFirstCopy,
      compare(b, CmpIPredicate::eq, read(roles.indices, source),
              encodeIndex(b, problem, shape, position, tensorPlace(), {})));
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
  if (std::optional<unsigned> number = spec.axisOf(dim)) {
    const Axis &axis = shape.axes[*number];
    const Index &at = spatial[*number];
    if (comesFromAnywhere())
      return {0, axis.output};
    return b.keepsAffine ? axis.affineCovering(at)
                         : axis.covering({at, at + 1});
  }
  if (comesFromAnywhere() && spec.indexEncoding == IndexEncoding::Tensor)
    return {0, dim < shape.outer.size() ? shape.outer[dim] : shape.inner};
  return {coordinates[dim], coordinates[dim] + 1};
}

Value PointEmitter::shareOf(ArrayRef<Index> source) const {
  ArrayRef<Index> window =
      source.slice(spec.firstSpatialDim(), spec.spatialRank);
  Value share =
      widenFloat(b, readSource(roles.pooled, source), reduction.nativeF16);
  if (!spec.selects()) {
    WindowCounts counts = countsOf(window);
    Partial sum;
    if (spec.skipsNans())
      sum = reduceWindow(roles.savedInput, window);
    Value isScarce = reduction.leaveOutNans(sum, counts);
    share = reduction.share(share, counts);
    if (spec.form() == Form::Norm) {
      sum = sum.value ? sum : reduceWindow(roles.savedInput, window);
      share = lpShare(b, spec.p, share,
                      reduction.root(reduction.share(sum.value, counts)));
    }
    if (isScarce)
      share = select(b, isScarce, floatLike(b, share, 0), share);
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

/// Adds the shares of this element and of the padding that repeats it. `copy`
/// has the first coordinates of one such place.
Value PointEmitter::addCopies(const Reduction &sum,
                              ArrayRef<Index> copy) const {
  if (copy.size() == spatial.size()) {
    PointEmitter there = *this;
    there.spatial = copy;
    return there.addShares(sum, {});
  }
  const Axis &axis = shape.axes[copy.size()];
  const Index &own = spatial[copy.size()];
  auto addAt = [&](const Index &position) {
    SmallVector<Index> longer(copy);
    longer.push_back(position);
    return Bundle{{addCopies(sum, longer)}};
  };
  if (!spec.repeatsInput() || !axis.padMode)
    return addAt(own).front().value;
  // Step 0 is the element, and the others are the padding around it.
  auto addIfCopy = [&](const Index &step) {
    Index position = step + clampTo<Index>(step, 0, 1) * (axis.input - 1) +
                     clampTo<Index>(1 - maxOf(step, 0 - step), 0, 1) * own;
    position =
        position.pinned(-axis.padBegin.high(), axis.valid().end.high() - 1);
    Index distance = axis.source(b, position).position - own;
    return reduceRange(sum, {minOf(maxOf(distance, 0 - distance), 1), 1}, {}, 1,
                       [&](const Index &) { return addAt(position); });
  };
  return reduceRange(sum, {0 - axis.padBegin, axis.padEnd + 1}, {}, 1,
                     addIfCopy)
      .front()
      .value;
}

/// The bits of the last value that unpooling sends here, or else `soFar`.
Value PointEmitter::findLast(ArrayRef<Index> outer, Value soFar) const {
  if (outer.size() == spec.rank())
    return select(b, reaches(outer),
                  bitsOf(b, widenBoolean(b, readSource(roles.pooled, outer))),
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
  Value sum = addCopies({b, summed, plan, /*withIndices=*/false}, {});
  if (!spec.selects() && spec.isNonlinear())
    sum = tapGradient(
        b, spec, sum,
        widenFloat(b, readAt(roles.savedInput, spatial), reduction.nativeF16));
  return narrowFloat(b, sum, element, reduction.nativeF16, Origin::Any);
}

Values emitPoint(Emitter &b, PoolingOp op, const Problem &problem,
                 const Shape &shape, const Plan *plan,
                 ArrayRef<Index> coordinates, ElementReader read,
                 ElementReader readSource) {
  PointEmitter emitter(b, op, problem, shape, plan, coordinates, read,
                       readSource ? readSource : read);
  Values results = problem.direction == Direction::Forward
                       ? emitter.pool()
                       : Values{emitter.gather()};
  results.front() = convert(b, results.front(), op.getResultElementType());
  return results;
}

} // namespace poolir
