//===- Evaluator.cpp - What a value is known to be ------------------------===//

#include "Import/Absorb/Evaluator.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

namespace poolir::import {

/// Several times the depth of any front end's divisor, and safe for the stack.
constexpr unsigned kMaxDepth = 128;

std::optional<Dims> getProjection(AffineMap map) {
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  Dims dims;
  for (AffineExpr result : map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(result);
    dims.push_back(dim ? int(dim.getPosition()) : kNoDim);
  }
  return dims;
}

static std::optional<double> readNumber(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return roundTo(real.getType(), real.getValueAsDouble());
  auto integer = dyn_cast<IntegerAttr>(attribute);
  if (!integer)
    return std::nullopt;
  Type type = integer.getType();
  return roundTo(type, integer.getValue().roundToDouble(
                           !type.isUnsignedInteger() && !type.isInteger(1)));
}

static std::optional<Table> readConstant(Attribute attribute, Type type) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
  if (!dense)
    return isa<ShapedType>(type) ? std::nullopt : readNumber(attribute);
  if (dense.getType() != type ||
      (!dense.isSplat() && (dense.empty() || dense.size() > Table::kMaxSize)))
    return std::nullopt;
  auto elements = dense.getValues<Attribute>();
  if (dense.isSplat())
    return readNumber(elements[0]);
  // Each distinct element is read once. A table of counts has few, and weights,
  // which have many, are given up early.
  constexpr size_t kMaxDistinct = 4096;
  StringRef bytes(dense.getRawData().data(), dense.getRawData().size());
  size_t size =
      dense.getElementType().isInteger(1) ? 0 : bytes.size() / dense.size();
  DenseMap<StringRef, double> numbers;
  std::vector<double> values;
  for (int64_t place : llvm::seq(dense.size())) {
    auto [known, isNew] = numbers.try_emplace(bytes.substr(place * size, size));
    // Booleans are packed, and have no bytes of their own.
    if (isNew || size == 0) {
      std::optional<double> number = readNumber(elements[place]);
      if (!number || numbers.size() > kMaxDistinct)
        return std::nullopt;
      known->second = *number;
    }
    values.push_back(known->second);
  }
  auto next = values.begin();
  return Table::generate(dense.getType().getShape(),
                         [&](Table::Position) { return *next++; });
}

/// `term`, whose dimensions have the sizes `from`, along other dimensions. No
/// element of the unknown may be dropped.
static std::optional<Term> rearrange(std::optional<Term> term,
                                     ArrayRef<int64_t> from,
                                     ArrayRef<int> sources) {
  if (!term)
    return std::nullopt;
  term->factor = term->factor.rearrange(sources);
  if (!term->dims)
    return term;
  for (auto [dim, size] : llvm::enumerate(from))
    if (size != 1 && !llvm::is_contained(sources, int(dim)))
      return std::nullopt;
  Dims dims;
  for (int dim : sources)
    dims.push_back(dim == kNoDim || size_t(dim) >= term->dims->size()
                       ? kNoDim
                       : (*term->dims)[dim]);
  term->dims = dims;
  return term;
}

/// Whether `value` holds some element of the unknown more than once.
static bool repeatsUnknown(const Term &term, Value value) {
  for (auto [dim, size] : llvm::zip(term.dims.value_or(Dims()), shapeOf(value)))
    if (dim == kNoDim && size != 1)
      return true;
  return term.dims && isa<TensorType>(value.getType()) &&
         (term.dims->size() != shapeOf(value).size() ||
          !isa<RankedTensorType>(value.getType()));
}

/// Whether `value` is one integer for all elements, as a size is.
static bool mayBeSize(Value value) {
  Type type = value.getType();
  Region *region = value.getParentRegion();
  return (type.isIndex() || type.isInteger(64)) && region &&
         !region->getParentOfType<linalg::LinalgOp>();
}

std::optional<Term> Evaluator::evaluate(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == kMaxDepth)
    return std::nullopt;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  known[value] = std::nullopt;
  std::optional<Term> term;
  if (auto argument = dyn_cast<BlockArgument>(value))
    term = evaluateArgument(argument);
  else if (value.getDefiningOp()->getNumResults() == 1)
    term = evaluateOp(value.getDefiningOp());
  if (term && repeatsUnknown(*term, value))
    return std::nullopt;
  if (!term && !nextSize && mayBeSize(value)) {
    term = Term(1);
    term->sizes.emplace_back(value, kNoDim);
  }
  return known[value] = term;
}

std::optional<Table> Evaluator::evaluateConstant(Value value) {
  std::optional<Term> term = evaluate(value);
  if (!term || !term->isConstant())
    return std::nullopt;
  return term->factor;
}

std::optional<Term> Evaluator::evaluateArgument(BlockArgument argument) {
  auto op =
      dyn_cast_or_null<linalg::LinalgOp>(argument.getOwner()->getParentOp());
  if (!op || !op.hasPureTensorSemantics())
    return std::nullopt;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  std::optional<Dims> loops = getProjection(op.getMatchingIndexingMap(operand));
  if (!loops || (op.isDpsInit(operand) && op.getNumReductionLoops() > 0))
    return std::nullopt;
  Dims sources(op.getNumLoops(), kNoDim);
  for (auto [dim, loop] : llvm::enumerate(*loops))
    if (loop != kNoDim)
      sources[loop] = int(dim);
  return rearrange(evaluate(operand->get()), shapeOf(operand->get()), sources);
}

std::optional<Term> Evaluator::evaluateLinalg(Operation *operation) {
  auto op = cast<linalg::LinalgOp>(operation);
  if (!op.hasPureTensorSemantics() || !isMemoryEffectFree(op) ||
      op->getParentOfType<linalg::LinalgOp>())
    return std::nullopt;
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(0));
  if (!map.isPermutation())
    return std::nullopt;
  return rearrange(evaluate(op.getBlock()->getTerminator()->getOperand(0)), {},
                   *getProjection(map));
}

/// Sums the windows of `table` along `dim`, which has `size` elements.
static std::optional<Table> sumAlong(const Table &table, unsigned rank,
                                     unsigned dim, const Axis &axis,
                                     int64_t size) {
  constexpr double kMaxAdditions = 1 << 27;
  const Window &window = axis.window;
  if (ShapedType::isDynamic(size) || ShapedType::isDynamic(axis.outputs) ||
      axis.isWhole || axis.spread != 1 || !isWithinLimits(axis))
    return std::nullopt;
  SmallVector<int64_t> extents = table.getExtents(rank), from;
  bool varies = std::exchange(extents[dim], axis.outputs) > 1;
  if (varies &&
      llvm::product_of(extents, double(window.kernel)) > kMaxAdditions)
    return std::nullopt;
  return Table::generate(extents, [&](Table::Position position) {
    int64_t first = position[dim] * window.stride - window.padBegin;
    Interval<int64_t> taps = window.tapsWithin(first, {0, size});
    if (!varies && taps.begin < taps.end)
      return table.at(position) * double(taps.size());
    from.assign(position);
    double sum = 0;
    for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
      from[dim] = first + tap * window.dilation;
      sum += table.at(from);
    }
    return sum;
  });
}

/// A pool op that an earlier conversion made, as far as it may be a plain sum.
static OrRefusal<Pooling> describePoolOp(Operation *op) {
  auto pool = cast<PoolingOp>(op);
  PoolSpec spec = pool.getSpec();
  // Further operands and regions would add to what it computes.
  if (pool.getDirection() != Direction::Forward || spec.isAdaptive() ||
      !pool.hasOnlyClauses({"kernel", "strides", "dilations", "pad_begin",
                            "pad_end", "rounding", "divisor"}) ||
      llvm::any_of(op->getRegions(),
                   [](Region &each) { return !each.empty(); }))
    return Refusal{};
  Pooling pooling(spec.kind, pool.getRoles().image, op->getResult(0));
  pooling.spec = spec;
  for (auto [dim, axis] : llvm::enumerate(pooling.axes)) {
    axis.outputs = pooling.result.sizeOf(dim);
    if (std::optional<unsigned> spatial = spec.axisOf(dim))
      axis.window = spec.windows[*spatial];
  }
  return pooling;
}

/// Front ends count the taps of each window by summing a tensor of ones.
std::optional<Term> Evaluator::evaluateSum(Operation *op) {
  OrRefusal<Pooling> sum =
      isa<PoolingOp>(op) ? describePoolOp(op) : importer(op);
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (!sum || sum->objection || sum->direction != Direction::Forward ||
      !isa<FloatType>(type) || sum->spec.kind != Kind::Avg ||
      sum->spec.divisor.taps || sum->spec.divisor.constant != 1 ||
      !sum->tap.isPlain())
    return std::nullopt;
  std::optional<Table> table = evaluateConstant(sum->input.tensor);
  for (auto [dim, axis] : llvm::enumerate(sum->axes))
    if (table && (axis.isSpatial || !axis.isTrivial()))
      table =
          sumAlong(*table, sum->axes.size(), dim, axis, sum->input.sizeOf(dim));
  // A sum that is rounded depends on its order.
  if (!table ||
      !table->all([&](double value) { return roundTo(type, value) == value; }))
    return std::nullopt;
  return table->rearrange(sum->result.axes);
}

std::optional<Term> Evaluator::evaluatePad(const Padding &pad, Value result) {
  std::optional<Table> source = evaluateConstant(pad.source);
  if (!source || (!pad.value && source->getUniform()))
    return source;
  std::optional<double> value = pad.value ? getUniformValue(pad.value) : 0.0;
  if (!value)
    return std::nullopt;
  ArrayRef<int64_t> sizes = shapeOf(pad.source);
  SmallVector<int64_t> extents = source->getExtents(sizes.size());
  SmallVector<unsigned> padded;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (pad.low[dim] == 0 && pad.high[dim] == 0 && pad.interior[dim] == 0)
      continue;
    if (ShapedType::isDynamic(size))
      return std::nullopt;
    extents[dim] = shapeOf(result)[dim];
    padded.push_back(dim);
  }
  return Table::generate(extents, [&](Table::Position position) {
    SmallVector<int64_t> from(position);
    for (unsigned dim : padded) {
      int64_t offset = from[dim] - pad.low[dim], step = pad.interior[dim] + 1;
      from[dim] = offset / step;
      if (offset < 0 || offset % step != 0 || from[dim] >= sizes[dim])
        return *value;
    }
    return source->at(from);
  });
}

std::optional<Term> Evaluator::evaluateElement(Value tensor,
                                               ValueRange indices) {
  std::optional<Term> whole = evaluate(tensor);
  if (!whole || whole->dims)
    return std::nullopt;
  if (whole->factor.getUniform()) {
    whole->factor = whole->factor.at({});
    return whole;
  }
  SmallVector<int64_t> position;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    std::optional<int64_t> known = getConstantIntValue(index);
    int64_t extent = whole->factor.extent(dim);
    if (extent > 1 && (!known || *known < 0 || *known >= extent))
      return std::nullopt;
    position.push_back(known.value_or(0));
  }
  whole->factor = whole->factor.at(position);
  return whole;
}

static std::optional<Table> evaluateIndex(linalg::IndexOp index) {
  auto op = cast<linalg::LinalgOp>(index->getParentOp());
  SmallVector<int64_t> extents(index.getDim() + 1, 1);
  extents.back() = op.getStaticLoopRanges()[index.getDim()];
  return Table::generate(
      extents, [](Table::Position position) { return position.back(); });
}

static std::optional<Table> evaluateAffine(affine::AffineApplyOp op,
                                           ArrayRef<Term> operands) {
  if (!llvm::all_of(operands, std::mem_fn(&Term::isConstant)))
    return std::nullopt;
  Builder builder(op);
  bool isFolded = true;
  auto table = Table::zip(
      llvm::map_to_vector(operands,
                          [](const Term &each) { return &each.factor; }),
      [&](ArrayRef<double> elements) {
        SmallVector<Attribute> arguments, results;
        for (double element : elements)
          arguments.push_back(builder.getIndexAttr(int64_t(element)));
        std::optional<double> number;
        if (succeeded(op.getMap().constantFold(arguments, results)))
          number = readNumber(results.front());
        isFolded &= number.has_value();
        return number.value_or(0);
      });
  return isFolded ? table : std::nullopt;
}

std::optional<Term> Evaluator::evaluateOp(Operation *op) {
  Value result = op->getResult(0);
  Attribute constant;
  if (isStablehlo(op, "constant", 0))
    constant = op->getAttr("value");
  if (constant || matchPattern(op, m_Constant(&constant)))
    return readConstant(constant, result.getType());

  std::optional<Arithmetic> arithmetic = getArithmetic(op);
  if (arithmetic || isa<affine::AffineApplyOp>(op)) {
    SmallVector<Term, 3> operands;
    for (Value operand : op->getOperands()) {
      std::optional<Term> term = evaluate(operand);
      if (!term)
        return std::nullopt;
      operands.push_back(std::move(*term));
    }
    if (arithmetic)
      return apply(op, *arithmetic, operands);
    return evaluateAffine(cast<affine::AffineApplyOp>(op), operands);
  }
  if (std::optional<Dims> sources = getRearrangement(op))
    return rearrange(evaluate(op->getOperand(0)), shapeOf(op->getOperand(0)),
                     *sources);
  if (isReshape(op) || isa<tensor::SplatOp>(op) ||
      (isa<tensor::FromElementsOp>(op) && op->getNumOperands() == 1)) {
    std::optional<Term> term = evaluate(op->getOperand(0));
    if (!term || term->dims || !term->factor.getUniform())
      return std::nullopt;
    term->factor = term->factor.at({});
    return term;
  }
  if (std::optional<Padding> pad = getPadding(op))
    return evaluatePad(*pad, result);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return evaluateElement(extract.getTensor(), extract.getIndices());
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return evaluateIndex(index);
  if (auto size = dyn_cast<tensor::DimOp>(op)) {
    int64_t dim = size.getConstantIndex().value_or(-1);
    if (dim < 0 || size_t(dim) >= shapeOf(size.getSource()).size())
      return std::nullopt;
    return evaluate(Size(size.getSource(), int(dim)));
  }
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op);
      linalg && linalg.getNumReductionLoops() == 0)
    return evaluateLinalg(op);
  return importer ? evaluateSum(op) : std::nullopt;
}

/// A dynamic size, from the operands of the op that makes the tensor.
std::optional<Term> Evaluator::deriveSize(Size size) {
  auto [tensor, dim] = size;
  Operation *op = tensor.getDefiningOp();
  if (!op || depth == kMaxDepth)
    return std::nullopt;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return evaluate(empty.getDynamicSize(dim));
  if (auto style = dyn_cast<DestinationStyleOpInterface>(op))
    return evaluate(
        Size(style.getTiedOpOperand(cast<OpResult>(tensor))->get(), dim));
  if (auto sources = getRearrangement(op); sources && (*sources)[dim] != kNoDim)
    return evaluate(Size(op->getOperand(0), (*sources)[dim]));
  std::optional<Padding> pad = getPadding(op);
  if (!pad || pad->interior[dim] != 0)
    return std::nullopt;
  Term inner = evaluate(Size(pad->source, dim));
  int64_t added = pad->low[dim] + pad->high[dim];
  if (std::optional<double> number = inner.getUniform())
    return Term(*number + double(added));
  return added == 0 ? std::optional(inner) : std::nullopt;
}

Term Evaluator::evaluate(Size size) {
  int64_t stated = shapeOf(size.first)[size.second];
  if (ShapedType::isStatic(stated))
    return Table(double(stated));
  if (std::optional<Term> derived = deriveSize(size); derived && !derived->dims)
    return *derived;
  if (nextSize) {
    auto [entry, isNew] = assumedSizes.try_emplace(size, *nextSize);
    // Sizes that rose in step would pass for an input's and its windows'.
    constexpr int64_t kMostStep = 7;
    if (isNew)
      *nextSize += 1 + *nextSize % kMostStep;
    return Table(double(entry->second));
  }
  Term term(1);
  term.sizes.push_back(size);
  return term;
}

std::optional<double> getUniformValue(Value value) {
  std::optional<Term> term = Evaluator().evaluate(value);
  return term ? term->getUniform() : std::nullopt;
}

/// Whether the same ops compute both integers from the same values.
static bool areAlike(Value first, Value second, unsigned depth) {
  // The time doubles with each step.
  constexpr unsigned kMaxSteps = 16;
  Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
  if (first == second || !a || !b || depth == kMaxSteps)
    return first == second;
  auto check = [&](Value x, Value y) {
    return success(areAlike(x, y, depth + 1));
  };
  return !isa<ShapedType>(first.getType()) && a->getNumResults() == 1 &&
         a->getNumRegions() == 0 && isMemoryEffectFree(a) &&
         OperationEquivalence::isEquivalentTo(
             a, b, check, nullptr, OperationEquivalence::IgnoreLocations);
}

bool isSameSize(Size first, Size second) {
  return first.second == second.second &&
         areAlike(first.first, second.first, 0);
}

bool areEqual(Size first, Size second) {
  Evaluator evaluator;
  Term a = evaluator.evaluate(first), b = evaluator.evaluate(second);
  return llvm::equal(a.sizes, b.sizes, isSameSize) && a.factor.getUniform() &&
         a.factor.getUniform() == b.factor.getUniform();
}

} // namespace poolir::import
