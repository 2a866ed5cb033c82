//===- Origins.cpp - Where the elements of a tensor come from -------------===//

#include "Import/Absorb/Origins.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Absorb/Foreign.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {

/// The most positions that a trace looks at, in all its steps, and the least
/// that one step counts for. They bound its time.
constexpr int64_t kMaxPositions = int64_t(1) << 24, kStepPositions = 1 << 12;

namespace {
class Tracer {
public:
  /// Follows a piece of the result of `op` back to its operands.
  bool step(Operation *op, Piece piece);

  SmallVector<std::pair<Value, Piece>, 0> waiting;
  SmallVector<Piece, 0> found;

private:
  bool passPadding(const Padding &pad, Value result, Piece piece);
  bool passConcatenation(Operation *op, int64_t dim, Piece piece);
  bool passReversal(Operation *op, ArrayRef<int64_t> dims, Piece piece);
  bool passGather(linalg::GenericOp op, Piece piece);
  bool passCopy(linalg::GenericOp op, Piece piece);
};
} // namespace

/// The part of `piece` whose position on `dim` is one to `keep`, if any.
static std::optional<Piece> filter(const Piece &piece, size_t dim,
                                   function_ref<bool(int64_t)> keep) {
  const Piece::Coordinate &own = piece.coordinates[dim];
  if (llvm::none_of(own.at, keep))
    return std::nullopt;
  Piece part = piece;
  auto thin = [&](Piece::Positions &positions) {
    Piece::Positions all = std::exchange(positions, {});
    for (auto [position, at] : llvm::zip_equal(all, own.at))
      if (keep(at))
        positions.push_back(position);
  };
  if (own.along == kNoDim)
    return part;
  thin(part.places[own.along]);
  for (Piece::Coordinate &coordinate : part.coordinates)
    if (coordinate.along == own.along)
      thin(coordinate.at);
  return part;
}

/// Takes the positions [begin, begin + size) of `dim` out of `piece`, and
/// counts them from `begin`.
static std::optional<Piece> takeRange(std::optional<Piece> &piece, size_t dim,
                                      int64_t begin, int64_t size) {
  if (!piece)
    return std::nullopt;
  auto isInside = [&](int64_t at) { return at >= begin && at - begin < size; };
  std::optional<Piece> inside = filter(*piece, dim, isInside);
  piece = filter(*piece, dim, std::not_fn(isInside));
  if (inside)
    for (int64_t &at : inside->coordinates[dim].at)
      at -= begin;
  return inside;
}

bool Tracer::passPadding(const Padding &pad, Value result, Piece piece) {
  // An insertion has a whole tensor in place of a value.
  bool isInsertion = pad.value && pad.value.getType() == result.getType();
  std::optional<Piece> inside = std::move(piece);
  for (auto [dim, size] : llvm::enumerate(shapeOf(pad.source))) {
    if (pad.interior[dim] != 0 || (ShapedType::isDynamic(size) &&
                                   (pad.low[dim] != 0 || pad.high[dim] != 0)))
      return false;
    if (ShapedType::isDynamic(size))
      continue;
    std::optional<Piece> outside = std::move(inside);
    inside = takeRange(outside, dim, pad.low[dim], size);
    if (!outside)
      continue;
    outside->value = pad.value ? getUniformValue(pad.value) : std::nullopt;
    if (outside->value) {
      found.push_back(std::move(*outside));
      continue;
    }
    if (!isInsertion)
      return false;
    for (size_t earlier : llvm::seq(dim))
      for (int64_t &at : outside->coordinates[earlier].at)
        at += pad.low[earlier];
    waiting.emplace_back(pad.value, std::move(*outside));
  }
  if (inside)
    waiting.emplace_back(pad.source, std::move(*inside));
  return true;
}

bool Tracer::passConcatenation(Operation *op, int64_t dim, Piece piece) {
  auto whole = cast<RankedTensorType>(op->getResult(0).getType());
  if (dim < 0 || dim >= whole.getRank() || whole.isDynamicDim(dim))
    return false;
  std::optional<Piece> rest = std::move(piece);
  int64_t begin = 0;
  for (Value operand : op->getOperands()) {
    if (int64_t(shapeOf(operand).size()) != whole.getRank())
      return false;
    int64_t size = shapeOf(operand)[dim];
    SmallVector<int64_t> shape(whole.getShape());
    shape[dim] = size;
    if (size < 0 || size > kMaxPositions ||
        operand.getType() != whole.clone(shape))
      return false;
    std::optional<Piece> part = takeRange(rest, dim, begin, size);
    if (part && (part->value = getUniformValue(operand)))
      found.push_back(std::move(*part));
    else if (part)
      waiting.emplace_back(operand, std::move(*part));
    begin += size;
  }
  return begin == whole.getDimSize(dim);
}

bool Tracer::passReversal(Operation *op, ArrayRef<int64_t> dims, Piece piece) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  for (int64_t dim : dims) {
    if (size_t(dim) >= shape.size() || ShapedType::isDynamic(shape[dim]) ||
        llvm::count(dims, dim) > 1)
      return false;
    for (int64_t &at : piece.coordinates[dim].at)
      at = shape[dim] - 1 - at;
  }
  waiting.emplace_back(op->getOperand(0), std::move(piece));
  return op->getOperand(0).getType() == op->getResult(0).getType();
}

/// The coordinate `valueAt(position)`, if it `varies` with one dimension at
/// most.
static std::optional<Piece::Coordinate>
compose(ArrayRef<Piece::Coordinate> from, function_ref<bool(unsigned)> varies,
        function_ref<int64_t(ArrayRef<int64_t>)> valueAt) {
  auto dims = llvm::filter_to_vector(llvm::seq<unsigned>(from.size()), varies);
  SmallVector<int64_t> position(from.size());
  if (dims.empty())
    return Piece::Coordinate{kNoDim, {valueAt(position)}};
  if (dims.size() > 1)
    return std::nullopt;
  Piece::Coordinate result = from[dims.front()];
  for (int64_t &at : result.at) {
    position[dims.front()] = at;
    at = valueAt(position);
  }
  return result;
}

/// Whether `map` only adds and multiplies, so that it has a value everywhere.
static bool isLinear(AffineMap map) {
  bool linear = map.getNumSymbols() == 0;
  map.getResult(0).walk([&](AffineExpr each) {
    linear &=
        !isa<AffineBinaryOpExpr>(each) || each.getKind() <= AffineExprKind::Mul;
  });
  return linear;
}

static Value elementOf(linalg::GenericOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

/// Each result of the input's map must depend on one dimension at most.
bool Tracer::passCopy(linalg::GenericOp op, Piece piece) {
  auto element = dyn_cast<BlockArgument>(elementOf(op));
  if (!element || !llvm::is_contained(op.getRegionInputArgs(), element))
    return false;
  OpOperand *input = op.getMatchingOpOperand(element);
  AffineMap map = op.getMatchingIndexingMap(input);
  SmallVector<Piece::Coordinate, 6> from = std::exchange(piece.coordinates, {});
  for (unsigned result : llvm::seq(map.getNumResults())) {
    AffineMap index = map.getSubMap(result);
    auto valueAt = [&](ArrayRef<int64_t> position) {
      return index.compose(position).front();
    };
    auto varies = [&](unsigned dim) { return index.isFunctionOfDim(dim); };
    if (!isLinear(index))
      return false;
    std::optional<Piece::Coordinate> read = compose(from, varies, valueAt);
    if (!read)
      return false;
    piece.coordinates.push_back(std::move(*read));
  }
  waiting.emplace_back(input->get(), std::move(piece));
  return true;
}

/// Each index must be known, and depend on one dimension at most.
bool Tracer::passGather(linalg::GenericOp op, Piece piece) {
  auto read = elementOf(op).getDefiningOp<tensor::ExtractOp>();
  if (!read ||
      op->isAncestor(read.getTensor().getParentRegion()->getParentOp()))
    return false;
  SmallVector<Piece::Coordinate, 6> from = std::exchange(piece.coordinates, {});
  Evaluator evaluator;
  for (auto [index, size] :
       llvm::zip_equal(read.getIndices(), shapeOf(read.getTensor()))) {
    std::optional<Term> term = evaluator.evaluate(index);
    if (!term || !term->isConstant() ||
        !term->factor.all(
            [size = size](double at) { return at >= 0 && at < double(size); }))
      return false;
    std::optional<Piece::Coordinate> coordinate = compose(
        from, [&](unsigned dim) { return term->factor.extent(dim) > 1; },
        [&](ArrayRef<int64_t> position) {
          return int64_t(term->factor.at(position));
        });
    if (!coordinate)
      return false;
    piece.coordinates.push_back(std::move(*coordinate));
  }
  waiting.emplace_back(read.getTensor(), std::move(piece));
  return true;
}

bool Tracer::step(Operation *op, Piece piece) {
  if (!op || op->getNumResults() != 1)
    return false;
  if (std::optional<Padding> pad = getPadding(op))
    return passPadding(*pad, op->getResult(0), std::move(piece));
  if (std::optional<Dims> sources = getRearrangement(op)) {
    auto from = std::exchange(piece.coordinates, {});
    piece.coordinates.assign(shapeOf(op->getOperand(0)).size(), {kNoDim, {0}});
    for (auto [source, coordinate] : llvm::zip_equal(*sources, from))
      if (source != kNoDim)
        piece.coordinates[source] = coordinate;
    waiting.emplace_back(op->getOperand(0), std::move(piece));
    return true;
  }
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic.getNumDpsInits() == 1 &&
           generic.getIndexingMapsArray().back().isIdentity() &&
           cast<ShapedType>(generic.getType(0)).hasStaticShape() &&
           (passCopy(generic, piece) || passGather(generic, piece));

  StringRef name = op->getName().getStringRef();
  std::optional<int64_t> dim;
  for (StringRef key : {"axis", "dim", "dimension"})
    if (auto attribute = op->getAttrOfType<IntegerAttr>(key))
      dim = attribute.getValue().trySExtValue();
  if (llvm::is_contained(
          {"stablehlo.concatenate", "tensor.concat", "tosa.concat"}, name))
    return dim && passConcatenation(op, *dim, std::move(piece));
  if (name == "tosa.reverse")
    return dim && passReversal(op, *dim, std::move(piece));
  auto dims = op->getAttrOfType<DenseI64ArrayAttr>("dimensions");
  return isStablehlo(op, "reverse", 1) && dims &&
         passReversal(op, dims, std::move(piece));
}

/// Whether `piece` has the dynamic dimensions of the `traced` tensor, and no
/// others. Otherwise their two positions would not stand for all.
static bool keepsDynamicSizes(Value traced, Value tensor, const Piece &piece) {
  return isa<RankedTensorType>(tensor.getType()) &&
         llvm::all_of(llvm::zip(shapeOf(tensor), piece.coordinates),
                      [&](auto each) {
                        int along = std::get<1>(each).along;
                        return (std::get<0>(each) < 0) ==
                               (along != kNoDim && shapeOf(traced)[along] < 0);
                      });
}

std::optional<SmallVector<Piece, 0>> traceOrigins(Value tensor, Value root,
                                                  SetVector<Value> *passed) {
  Piece whole;
  int64_t left = kMaxPositions;
  for (auto [dim, size] : llvm::enumerate(shapeOf(tensor))) {
    if (size == 0 || size > kMaxPositions / 16)
      return std::nullopt;
    whole.places.push_back(
        llvm::to_vector<0>(llvm::seq<int64_t>(size < 0 ? 2 : size)));
    whole.coordinates.push_back({int(dim), whole.places.back()});
  }
  Tracer tracer;
  tracer.waiting.emplace_back(tensor, std::move(whole));
  bool isTraced = true;
  while (!tracer.waiting.empty() && left > 0 && (isTraced || passed)) {
    auto [value, piece] = tracer.waiting.pop_back_val();
    left -= kStepPositions;
    for (const Piece::Positions &places : piece.places)
      left -= int64_t(places.size());
    if (passed)
      passed->insert(value);
    if (!keepsDynamicSizes(tensor, value, piece))
      isTraced = false;
    else if (value == root)
      tracer.found.push_back(std::move(piece));
    else
      isTraced &= tracer.step(value.getDefiningOp(), std::move(piece));
  }
  if (!isTraced || !tracer.waiting.empty())
    return std::nullopt;
  return std::move(tracer.found);
}

} // namespace poolir::import
