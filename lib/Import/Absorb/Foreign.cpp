//===- Foreign.cpp - The ops around pooling, in any dialect ---------------===//

#include "Import/Absorb/Foreign.h"
#include "Import/Absorb/Torch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "poolir/Geometry/Window.h"
#include "llvm/ADT/StringSwitch.h"

namespace poolir::import {

static StringRef nameOf(Operation *op) { return op->getName().getStringRef(); }

bool isStablehlo(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  return dialect == "stablehlo" || dialect == "chlo";
}

bool isStablehlo(Operation *op, StringRef name, unsigned operands) {
  return op && isStablehlo(op) && op->getName().stripDialect() == name &&
         op->getNumOperands() == operands && op->getNumResults() == 1;
}

static std::optional<SmallVector<int64_t>> readIntegers(Attribute attribute) {
  if (auto array = dyn_cast_or_null<DenseI64ArrayAttr>(attribute))
    return llvm::to_vector(array.asArrayRef());
  if (auto array = dyn_cast_or_null<DenseI32ArrayAttr>(attribute))
    return llvm::to_vector_of<int64_t>(array.asArrayRef());
  // No list has more than two entries for each dimension of a tensor.
  constexpr int64_t kMaxEntries = 1024;
  auto dense = dyn_cast_or_null<DenseIntElementsAttr>(attribute);
  if (!dense || dense.size() > kMaxEntries ||
      !(dense.getElementType().isIndex() ||
        dense.getElementType().isInteger(64)))
    return std::nullopt;
  SmallVector<int64_t> values;
  for (const APInt &value : dense)
    values.push_back(value.getSExtValue());
  return values;
}

std::optional<SmallVector<int64_t>> getIntegers(Operation *op, StringRef name,
                                                size_t size,
                                                std::optional<int64_t> usual) {
  Attribute attribute = op->getAttr(name);
  if (!attribute && usual)
    return SmallVector<int64_t>(size, *usual);
  auto values = readIntegers(attribute);
  return values && values->size() == size ? values : std::nullopt;
}

/// The `size` entries of a tosa.const_shape.
static std::optional<SmallVector<int64_t>> getTosaShape(Value shape,
                                                        size_t size) {
  Operation *op = shape.getDefiningOp();
  if (!op || nameOf(op) != "tosa.const_shape")
    return std::nullopt;
  return getIntegers(op, "values", size);
}

ArrayRef<int64_t> shapeOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

Dims identityDims(size_t rank) { return llvm::to_vector(llvm::seq<int>(rank)); }

/// Whether `op` makes one ranked tensor from another of the same elements.
static bool movesElements(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return false;
  auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return from && to && from.getElementType() == to.getElementType() &&
         !from.getEncoding() && !to.getEncoding();
}

bool isReshape(Operation *op) {
  return movesElements(op) &&
         (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op) ||
          nameOf(op) == "tosa.reshape" || isStablehlo(op, "reshape", 1));
}

std::optional<Dims> pairSizes(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Dims dims;
  size_t next = 0;
  auto skipUnits = [&] {
    while (next < from.size() && from[next] == 1)
      ++next;
  };
  for (int64_t size : to) {
    skipUnits();
    if (size != 1 && (next == from.size() || from[next] != size))
      return std::nullopt;
    dims.push_back(size == 1 ? kNoDim : int(next++));
  }
  skipUnits();
  return next == from.size() ? std::optional(dims) : std::nullopt;
}

static std::optional<Dims> readBroadcast(Operation *op, ArrayRef<int64_t> from,
                                         ArrayRef<int64_t> to) {
  auto targets = getIntegers(op, "broadcast_dimensions", from.size());
  if (!targets)
    return std::nullopt;
  Dims dims(to.size(), kNoDim);
  for (auto [dim, target] : llvm::enumerate(*targets)) {
    if (target < 0 || target >= int64_t(to.size()) || dims[target] != kNoDim)
      return std::nullopt;
    if (from[dim] != 1)
      dims[target] = int(dim);
  }
  return dims;
}

static std::optional<Dims>
readRearrangement(Operation *op, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (isa<tensor::CastOp>(op))
    return identityDims(to.size());
  if (isReshape(op)) {
    // Only the tensor dialect's reshapes keep several dynamic sizes apart.
    bool isClear = isa_and_nonnull<tensor::TensorDialect>(op->getDialect()) ||
                   llvm::count(from, ShapedType::kDynamic) <= 1;
    return isClear ? pairSizes(from, to) : std::nullopt;
  }
  if (isStablehlo(op, "broadcast_in_dim", 1) ||
      (isStablehlo(op, "dynamic_broadcast_in_dim", 2) &&
       ShapedType::isStaticShape(from)))
    return readBroadcast(op, from, to);
  bool isTosa = nameOf(op) == "tosa.transpose";
  if (!isTosa && !isStablehlo(op, "transpose", 1))
    return std::nullopt;
  auto order = getIntegers(op, isTosa ? "perms" : "permutation", to.size());
  if (!order || from.size() != to.size() || !isPermutationVector(*order))
    return std::nullopt;
  return Dims(order->begin(), order->end());
}

static bool areCompatible(int64_t a, int64_t b) {
  return a == b || ShapedType::isDynamic(a) || ShapedType::isDynamic(b);
}

std::optional<Dims> getRearrangement(Operation *op) {
  if (!movesElements(op))
    return std::nullopt;
  ArrayRef<int64_t> from = shapeOf(op->getOperand(0));
  ArrayRef<int64_t> to = shapeOf(op->getResult(0));
  std::optional<Dims> dims = readRearrangement(op, from, to);
  for (auto [dim, size] : llvm::zip(dims.value_or(Dims()), to))
    if (dim != kNoDim && !areCompatible(from[dim], size))
      return std::nullopt;
  return dims;
}

bool isPad(Operation *op) {
  return isa<tensor::PadOp>(op) || nameOf(op) == "tosa.pad" ||
         nameOf(op) == "stablehlo.pad";
}

/// The pads that turn `source` into its part that starts at `offsets`.
static std::optional<Padding>
readSlice(Operation *op, const std::optional<SmallVector<int64_t>> &offsets,
          const std::optional<SmallVector<int64_t>> &strides) {
  Value source = op->getOperand(0);
  if (!offsets || !strides ||
      llvm::count(*strides, 1) != ssize_t(strides->size()))
    return std::nullopt;
  Padding slice{source, {}, {}, {}, SmallVector<int64_t>(offsets->size())};
  for (auto [dim, offset, from, to] :
       llvm::enumerate(*offsets, shapeOf(source), shapeOf(op->getResult(0)))) {
    if (offset < 0 || offset > kMaxExtent)
      return std::nullopt;
    slice.low.push_back(-offset);
    slice.high.push_back(0);
    if (ShapedType::isStatic(from) && ShapedType::isStatic(to)) {
      slice.high.back() = offset + to - from;
      if (slice.high.back() > 0)
        return std::nullopt;
      continue;
    }
    // A dynamic size is kept whole if it is the source's own.
    auto extract = dyn_cast<tensor::ExtractSliceOp>(op);
    auto size = extract && extract.isDynamicSize(dim)
                    ? extract.getDynamicSize(dim).getDefiningOp<tensor::DimOp>()
                    : tensor::DimOp();
    if (!size || size.getSource() != source || offset != 0 ||
        size.getConstantIndex() != int64_t(dim))
      return std::nullopt;
  }
  return slice;
}

/// A strided insertion into a filled tensor is how linalg pads the interior.
static std::optional<Padding> readInsertion(tensor::InsertSliceOp op) {
  auto offsets = getConstantIntValues(op.getMixedOffsets());
  auto strides = getConstantIntValues(op.getMixedStrides());
  if (!offsets || !strides || !op.getSourceType().hasStaticShape() ||
      !op.getType().hasStaticShape())
    return std::nullopt;
  Padding pad{op.getSource(), op.getDest(), *offsets, {}, {}};
  for (auto [offset, stride, from, to] :
       llvm::zip(*offsets, *strides, shapeOf(op.getSource()),
                 shapeOf(op.getDest()))) {
    if (stride < 1 || offset < 0 ||
        std::max({offset, stride, from}) > kMaxExtent)
      return std::nullopt;
    pad.interior.push_back(stride - 1);
    pad.high.push_back(to - offset - (from - 1) * stride - 1);
  }
  return pad;
}

static std::optional<Padding> readPadding(Operation *op, size_t rank) {
  Value source = op->getOperand(0);
  SmallVector<int64_t> zeros(rank), ones(rank, 1);
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    auto low = getConstantIntValues(pad.getMixedLowPad());
    auto high = getConstantIntValues(pad.getMixedHighPad());
    if (!low || !high || pad.getNofold() || !pad.getConstantPaddingValue())
      return std::nullopt;
    return Padding{source, pad.getConstantPaddingValue(), *low, *high, zeros};
  }
  if (nameOf(op) == "tosa.pad") {
    auto pairs = getTosaShape(op->getOperand(1), 2 * rank);
    if (!pairs)
      return std::nullopt;
    Padding pad{source, op->getOperand(2), {}, {}, zeros};
    for (auto [number, amount] : llvm::enumerate(*pairs))
      (number % 2 ? pad.high : pad.low).push_back(amount);
    return pad;
  }
  if (isStablehlo(op, "pad", 2)) {
    auto low = getIntegers(op, "edge_padding_low", rank);
    auto high = getIntegers(op, "edge_padding_high", rank);
    auto interior = getIntegers(op, "interior_padding", rank, 0);
    if (!low || !high || !interior)
      return std::nullopt;
    return Padding{source, op->getOperand(1), *low, *high, *interior};
  }
  if (auto insertion = dyn_cast<tensor::InsertSliceOp>(op))
    return readInsertion(insertion);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return readSlice(op, getConstantIntValues(slice.getMixedOffsets()),
                     getConstantIntValues(slice.getMixedStrides()));
  if (nameOf(op) == "tosa.slice")
    return readSlice(op, getTosaShape(op->getOperand(1), rank), ones);
  if (isStablehlo(op, "slice", 1))
    return readSlice(op, getIntegers(op, "start_indices", rank),
                     getIntegers(op, "strides", rank, 1));
  return std::nullopt;
}

std::optional<Padding> getPadding(Operation *op) {
  if (!op || !movesElements(op))
    return std::nullopt;
  ArrayRef<int64_t> from = shapeOf(op->getOperand(0));
  ArrayRef<int64_t> to = shapeOf(op->getResult(0));
  std::optional<Padding> pad;
  if (from.size() == to.size())
    pad = readPadding(op, to.size());
  if (!pad)
    return std::nullopt;
  for (auto [size, padded, low, high, interior] :
       llvm::zip(from, to, pad->low, pad->high, pad->interior)) {
    if (std::max({low, high, interior, size}) > kMaxExtent || interior < 0 ||
        std::min(low, high) < -kMaxExtent || size == 0)
      return std::nullopt;
    if (ShapedType::isStatic(size) &&
        !areCompatible(low + size + (size - 1) * interior + high, padded))
      return std::nullopt;
  }
  return pad;
}

namespace {
struct Spelling {
  Arithmetic arithmetic;
  unsigned operands;
  /// The names of the ops, with spaces around each.
  StringLiteral names;
};
} // namespace

constexpr Spelling kSpellings[] = {
    {Arithmetic::Add, 2, " arith.addi arith.addf tosa.add stablehlo.add "},
    {Arithmetic::Subtract, 2,
     " arith.subi arith.subf tosa.sub stablehlo.subtract "},
    {Arithmetic::Multiply, 2, " arith.muli arith.mulf stablehlo.multiply "},
    // The third operand is a shift, which is 0 for floats.
    {Arithmetic::Multiply, 3, " tosa.mul "},
    {Arithmetic::Divide, 2, " arith.divsi arith.divf stablehlo.divide "},
    {Arithmetic::FloorDivide, 2, " arith.floordivsi "},
    {Arithmetic::CeilDivide, 2, " arith.ceildivsi "},
    {Arithmetic::Reciprocal, 1, " tosa.reciprocal "},
    {Arithmetic::Minimum, 2, " arith.minsi arith.minimumf stablehlo.minimum "},
    {Arithmetic::Maximum, 2, " arith.maxsi arith.maximumf stablehlo.maximum "},
    {Arithmetic::Absolute, 1, " math.absf math.absi tosa.abs stablehlo.abs "},
    {Arithmetic::Sign, 1, " stablehlo.sign "},
    {Arithmetic::Power, 2, " math.powf math.fpowi tosa.pow stablehlo.power "},
    {Arithmetic::SquareRoot, 1, " math.sqrt stablehlo.sqrt "},
    {Arithmetic::Convert, 1,
     " arith.index_cast arith.extsi arith.extui arith.trunci arith.sitofp "
     "arith.uitofp arith.extf arith.truncf tosa.cast stablehlo.convert "},
    {Arithmetic::Compare, 2,
     " arith.cmpi arith.cmpf tosa.greater tosa.greater_equal tosa.equal "
     "stablehlo.compare "},
    {Arithmetic::Select, 3, " arith.select tosa.select stablehlo.select "},
    {Arithmetic::And, 2, " arith.andi "},
    {Arithmetic::Or, 2, " arith.ori "}};

static bool isAmong(StringRef names, Operation *op) {
  return !nameOf(op).contains(' ') &&
         names.contains((" " + nameOf(op) + " ").str());
}

std::optional<Arithmetic> getArithmetic(Operation *op) {
  for (const Spelling &spelling : kSpellings)
    if (op->getNumOperands() == spelling.operands && op->getNumResults() == 1 &&
        isAmong(spelling.names, op))
      return spelling.arithmetic;
  return std::nullopt;
}

/// The case of an enum attribute, such as GE in #stablehlo<direction GE>.
static std::string getCase(Operation *op, StringRef name) {
  std::string text;
  if (Attribute attribute = op->getAttr(name))
    llvm::raw_string_ostream(text) << attribute;
  StringRef inner = StringRef(text).rtrim("> ");
  return inner.substr(inner.find_last_of("< ") + 1).lower();
}

std::optional<Comparison> getComparison(Operation *op) {
  if (!op || getArithmetic(op) != Arithmetic::Compare)
    return std::nullopt;
  // A relation, after a letter that says how NaN or the sign is treated.
  std::string predicate;
  if (auto real = dyn_cast<arith::CmpFOp>(op))
    predicate = stringifyEnum(real.getPredicate());
  else if (auto integer = dyn_cast<arith::CmpIOp>(op))
    predicate = stringifyEnum(integer.getPredicate());
  else if (!isStablehlo(op))
    predicate = llvm::StringSwitch<std::string>(nameOf(op))
                    .Case("tosa.greater", "gt")
                    .Case("tosa.greater_equal", "ge")
                    .Default("eq");
  else if (getCase(op, "compare_type") != "totalorder")
    predicate = getCase(op, "comparison_direction");

  StringRef relation = StringRef(predicate).take_back(2);
  if (!llvm::is_contained({"lt", "le", "gt", "ge", "eq", "ne"}, relation))
    return std::nullopt;
  bool hasU = predicate.front() == 'u', differs = relation == "ne";
  return Comparison{differs || relation.front() == 'l',
                    !differs && relation.contains('e'),
                    differs || relation.front() == 'g',
                    hasU || predicate == "ne", hasU && isa<arith::CmpIOp>(op)};
}

/// The StableHLO ops that front ends put around pooling have no effects.
static bool isPureStablehlo(Operation *op) {
  constexpr StringLiteral kNames =
      " stablehlo.broadcast_in_dim stablehlo.concatenate stablehlo.constant "
      "stablehlo.dynamic_broadcast_in_dim stablehlo.get_dimension_size "
      "stablehlo.iota stablehlo.pad stablehlo.reduce stablehlo.reduce_window "
      "stablehlo.reshape stablehlo.return stablehlo.select_and_scatter "
      "stablehlo.reverse stablehlo.slice stablehlo.transpose ";
  auto check = [&](Operation *each) {
    return getArithmetic(each) || isAmong(kNames, each)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return isStablehlo(op) && op->getNumResults() > 0 &&
         !op->walk(check).wasInterrupted();
}

bool isUnused(Operation *op) {
  return op->use_empty() &&
         (isPureStablehlo(op) || isPureTorch(op) || isOpTriviallyDead(op));
}

} // namespace poolir::import
