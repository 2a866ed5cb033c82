//===- Neighbours.cpp - How far a pooling can grow ------------------------===//

#include "Import/Absorb/Neighbours.h"
#include "Import/Absorb/Evaluator.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

/// The most ops to look past on either side. PyTorch's lp root takes 11.
constexpr unsigned kMaxNeighbours = 24;

SmallVector<Operation *> getReaders(Value value) {
  // A destination can answer for the size of its result.
  bool hasDestination = value.getDefiningOp<DestinationStyleOpInterface>();
  SetVector<Operation *> readers;
  for (Operation *user : value.getUsers())
    if (!hasDestination || !isa<tensor::DimOp>(user))
      readers.insert(user);
  return {readers.begin(), readers.end()};
}

bool isFree(Operation *op) { return isReshape(op) || isa<tensor::CastOp>(op); }

bool transposes(const Pooling &pooling) {
  SmallVector<int> order;
  for (auto [axis, size] :
       llvm::zip(pooling.result.axes, shapeOf(pooling.result.tensor)))
    if (axis != kNoDim && size != 1)
      order.push_back(pooling.input.dimOf(axis));
  return !llvm::is_sorted(order);
}

/// For each of `rank` dimensions, the one of `dims` that names it.
static Dims invert(ArrayRef<int> dims, size_t rank) {
  Dims inverse(rank, kNoDim);
  for (auto [from, to] : llvm::enumerate(dims))
    if (to != kNoDim)
      inverse[to] = int(from);
  return inverse;
}

static Dims compose(ArrayRef<int> first, ArrayRef<int> second) {
  Dims dims;
  for (int dim : first)
    dims.push_back(dim == kNoDim ? kNoDim : second[dim]);
  return dims;
}

/// Adds the pads of one dimension to its axis.
static std::optional<Refusal> addPads(Axis &axis, const Padding &pad,
                                      size_t dim, bool isSum) {
  int64_t low = pad.low[dim], high = pad.high[dim];
  int64_t size = shapeOf(pad.source)[dim], spread = pad.interior[dim] + 1;
  if (!axis.isSpatial || axis.isWhole || !isWithinLimits(axis))
    return Refusal{"it pads a dimension that no window slides along"};
  if (axis.spread > 1 || (spread > 1 && (!isSum || axis.window.stride > 1 ||
                                         ShapedType::isDynamic(size))))
    return Refusal{"it pads between the elements"};
  // A cut at the end may go if no window reaches it.
  bool isOutOfReach = ShapedType::isStatic(size) &&
                      ShapedType::isStatic(axis.outputs) &&
                      axis.reach() <= low + (size - 1) * spread + 1 + high;
  if (low < 0 || (high < 0 && !isOutOfReach))
    return Refusal{"a negative pad cuts the input"};
  axis.window.padBegin += low;
  axis.window.padEnd += high;
  axis.spread = spread;
  if (!isWithinLimits(axis))
    return Refusal{"it is too large"};
  return std::nullopt;
}

static OrRefusal<Source> absorbPad(Source source, Operation *op) {
  std::optional<Padding> pad = getPadding(op);
  if (!pad)
    return Refusal{"its amounts or its value are not constants, or it is empty "
                   "or marked nofold"};
  Pooling &pooling = source.pooling;
  if (pad->value) {
    Type type = getElementTypeOrSelf(pad->source);
    std::optional<double> value = getUniformValue(pad->value);
    if (!value)
      return Refusal{"its value is not a constant"};
    if (!isNeutral(pooling, type, readAs(pooling.spec, type, *value)) ||
        !pooling.tap.factor.getUniform() ||
        (pooling.spec.selects() && !pooling.tap.isPlain()))
      return Refusal{"its value can change a window's result"};
  }
  for (auto [dim, axis] : llvm::enumerate(pooling.input.axes)) {
    if (pad->low[dim] == 0 && pad->high[dim] == 0 && pad->interior[dim] == 0)
      continue;
    Axis none;
    bool isSum = pooling.spec.kind == Kind::Avg && !pooling.spec.divisor.taps;
    if (auto refusal = addPads(axis == kNoDim ? none : pooling.axes[axis], *pad,
                               dim, isSum))
      return *refusal;
    source.hasNewPads = true;
  }
  pooling.input.tensor = pad->source;
  ++source.saved;
  return source;
}

/// The one tensor that `op` may compute its result from, element by element.
static Value getVaryingOperand(Operation *op, Importer importer) {
  if (getRearrangement(op))
    return op->getOperand(0);
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (linalg ? linalg.getNumReductionLoops() > 0 : !getArithmetic(op))
    return {};
  Evaluator evaluator(importer);
  Value found;
  for (OpOperand &operand : op->getOpOperands()) {
    if (operand.get() == found ||
        (linalg && !linalg.payloadUsesValueFromOperand(&operand)) ||
        evaluator.evaluate(operand.get()))
      continue;
    if (found || !isa<RankedTensorType>(operand.get().getType()))
      return {};
    found = operand.get();
  }
  return found;
}

/// `base`, with its input computed from `earlier` inside the pooling.
static std::optional<Source> readFrom(Source base, Value earlier,
                                      Importer importer) {
  Pooling &pooling = base.pooling;
  size_t rank = shapeOf(earlier).size();
  Evaluator evaluator(importer);
  evaluator.assume(earlier, Term::unknown(identityDims(rank)));
  std::optional<Term> term = evaluator.evaluate(pooling.input.tensor);
  if (!term || !term->dims || term->isRounded || term->hasSizes() ||
      (!term->isPlain() && !pooling.tap.isPlain()))
    return std::nullopt;
  if (!term->isPlain()) {
    pooling.tap = *term;
    pooling.tap.factor =
        term->factor.rearrange(invert(pooling.input.axes, pooling.axes.size()));
  }
  pooling.input = {earlier,
                   compose(invert(*term->dims, rank), pooling.input.axes)};
  return base;
}

/// `source`, an integer sum, as it would read the narrower integers that `op`
/// extends to its input.
static std::optional<Source> absorbExtension(Source source, Operation *op) {
  Pooling &pooling = source.pooling;
  Value narrow = op->getNumOperands() ? op->getOperand(0) : Value();
  Operation *extension = op;
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    extension =
        generic.getBody()->getTerminator()->getOperand(0).getDefiningOp();
    if (!extension || generic.getNumDpsInputs() != 1 ||
        !llvm::equal(extension->getOperands(), generic.getRegionInputArgs()) ||
        !llvm::all_of(generic.getIndexingMapsArray(),
                      std::mem_fn(&AffineMap::isIdentity)))
      return std::nullopt;
  }
  Type wide = getElementTypeOrSelf(pooling.result.tensor);
  if (!isIntegerSum(pooling) || pooling.input.tensor != op->getResult(0) ||
      getElementTypeOrSelf(pooling.input.tensor) != wide ||
      getArithmetic(extension) != Arithmetic::Convert || checkType(narrow) ||
      !getElementTypeOrSelf(narrow).isInteger() ||
      shapeOf(narrow) != shapeOf(pooling.input.tensor))
    return std::nullopt;
  pooling.spec.quantization.isUnsigned =
      isa<arith::ExtUIOp>(extension) ||
      getElementTypeOrSelf(narrow).isUnsignedInteger();
  pooling.input.tensor = narrow;
  ++source.saved;
  return source;
}

SmallVector<Source, 0> findSources(const Pooling &pooling, Importer importer) {
  SmallVector<Source, 0> sources = {{pooling}};
  // Elementwise ops are judged together: only after abs is any power a norm's.
  Source base = sources.front();
  Value value = pooling.input.tensor;
  for (unsigned step = 0; step < kMaxNeighbours; ++step) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumResults() != 1)
      break;
    if (isPad(op) || getPadding(op)) {
      Source &last = sources.back();
      if (last.pooling.input.tensor != value)
        break;
      OrRefusal<Source> inner = absorbPad(last, op);
      if (!inner) {
        last.pad = inner.refusal;
        break;
      }
      base = sources.emplace_back(std::move(*inner));
      value = base.pooling.input.tensor;
      continue;
    }
    if (std::optional<Source> narrow = absorbExtension(sources.back(), op)) {
      base = sources.emplace_back(std::move(*narrow));
      value = base.pooling.input.tensor;
      continue;
    }
    base.saved += !isFree(op) && getReaders(value).size() == 1;
    value = getVaryingOperand(op, importer);
    if (!value)
      break;
    if (std::optional<Source> source = readFrom(base, value, importer))
      sources.push_back(std::move(*source));
  }
  return sources;
}

SmallVector<Sink, 0> findSinks(const Pooling &pooling, Importer importer,
                               bool isSigned) {
  Value value = pooling.result.tensor;
  Term unknown = Term::unknown(pooling.result.axes, isSigned);
  SmallVector<Sink, 0> sinks = {{pooling.result, unknown}};
  if (!isa<RankedTensorType>(value.getType()))
    return sinks;
  Evaluator evaluator(importer);
  evaluator.assume(value, unknown);
  SetVector<Operation *> waiting;
  unsigned saved = 0;
  for (unsigned step = 0; step < kMaxNeighbours; ++step) {
    SmallVector<Operation *> readers = getReaders(value);
    for (Operation *reader : readers)
      if (reader->getBlock() != value.getParentBlock())
        return sinks;
    if (readers.empty())
      break;
    waiting.insert_range(readers);
    Operation *op = *llvm::min_element(waiting, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    waiting.remove(op);
    if (op->getNumResults() != 1)
      break;
    value = op->getResult(0);
    std::optional<Term> term = evaluator.evaluate(value);
    if (!term || !term->dims)
      break;
    saved += !isFree(op);
    if (!waiting.empty())
      continue;
    View view{value, *term->dims};
    term->factor =
        term->factor.rearrange(invert(view.axes, pooling.axes.size()));
    sinks.push_back({view, *term, saved});
  }
  return sinks;
}

bool keepsValue(const Pooling &pooling, const Sink &sink, Importer importer,
                double value) {
  Evaluator evaluator(importer);
  evaluator.assume(pooling.result.tensor, Table(value));
  std::optional<Term> term = evaluator.evaluate(sink.result.tensor);
  std::optional<double> found = term ? term->getUniform() : std::nullopt;
  return found && (std::isnan(value) ? std::isnan(*found) : *found == value);
}

} // namespace poolir::import
