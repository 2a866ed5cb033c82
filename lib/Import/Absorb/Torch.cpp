//===- Torch.cpp - Values of torch-mlir's torch dialect -------------------===//

#include "Import/Absorb/Torch.h"
#include "mlir/IR/Builders.h"
#include "poolir/Geometry/Window.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace poolir::import {

StringRef getTorchName(Operation *op) {
  if (!op || op->getName().getDialectNamespace() != "torch")
    return "";
  StringRef name = op->getName().stripDialect();
  auto wrapped = op->getAttrOfType<StringAttr>("name");
  if (name != "operator" || !wrapped)
    return name;
  name = wrapped.getValue();
  name.consume_front("torch.");
  name.consume_back(".default");
  return name;
}

/// What follows "!torch." in a type of that dialect, without spaces.
static std::string spellTorchType(Type type) {
  std::string text;
  if (auto opaque = dyn_cast<OpaqueType>(type))
    text = opaque.getDialectNamespace() == "torch" ? opaque.getTypeData() : "";
  else if (type.getDialect().getNamespace() == "torch")
    llvm::raw_string_ostream(text) << type;
  llvm::erase_if(text, llvm::isSpace);
  StringRef rest = text;
  rest.consume_front("!torch.");
  return rest.str();
}

static Type readElement(Builder b, StringRef name) {
  unsigned width = 0;
  bool isUnsigned = name.consume_front("ui");
  if ((isUnsigned || name.consume_front("si")) &&
      !name.getAsInteger(10, width) && width >= 1 && width <= 64)
    return isUnsigned ? b.getIntegerType(width, /*isSigned=*/false)
                      : b.getIntegerType(width);
  return llvm::StringSwitch<Type>(name)
      .Case("f16", b.getF16Type())
      .Case("bf16", b.getBF16Type())
      .Case("f32", b.getF32Type())
      .Case("f64", b.getF64Type())
      .Case("i1", b.getI1Type())
      .Default({});
}

RankedTensorType asTensorType(Type type) {
  if (auto builtin = dyn_cast<RankedTensorType>(type))
    return builtin.getEncoding() ? nullptr : builtin;
  std::string text = spellTorchType(type);
  StringRef rest = text;
  if (!rest.consume_front("vtensor<[") || !rest.consume_back(">"))
    return {};
  auto [list, name] = rest.split("],");
  SmallVector<int64_t> shape;
  SmallVector<StringRef> sizes;
  list.split(sizes, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef size : sizes)
    if (int64_t &number = shape.emplace_back(ShapedType::kDynamic);
        size != "?" && (size.getAsInteger(10, number) || number < 0))
      return {};
  Type element = readElement(Builder(type.getContext()), name);
  return element ? RankedTensorType::get(shape, element) : nullptr;
}

bool isShapeHint(Operation *op) {
  return getTorchName(op) == "bind_symbolic_shape" && op->getNumResults() == 0;
}

SmallVector<Operation *> getTorchReaders(Value value) {
  SetVector<Operation *> readers(value.user_begin(), value.user_end());
  readers.remove_if(isShapeHint);
  return {readers.begin(), readers.end()};
}

/// The overloads that end in ".t" work on lists, and many of them in place.
static bool mayChangeList(Operation *op) {
  return getTorchName(op).ends_with(".t");
}

bool isPureTorch(Operation *op) {
  if (op->getNumResults() == 0 || op->getNumRegions() > 0)
    return false;
  StringRef name = getTorchName(op);
  if (op->getName().getDialectNamespace() == "torch_c")
    return op->getNumOperands() == 1;
  if (name.starts_with("constant.") ||
      llvm::is_contained(
          {"prim.ListConstruct", "symbolic_int", "vtensor.literal"}, name))
    return true;
  // An op that works in place gives a `!torch.tensor`.
  return name.starts_with("aten.") && !mayChangeList(op) &&
         llvm::all_of(op->getResultTypes(), [](Type type) {
           std::string text = spellTorchType(type);
           return StringRef(text).starts_with("vtensor") || text == "int" ||
                  text == "bool";
         });
}

bool isNone(Value value) {
  return getTorchName(value.getDefiningOp()) == "constant.none";
}

Product Product::ofSize(Value tensor, int dim) {
  int64_t size = asTensorType(tensor.getType()).getDimSize(dim);
  return ShapedType::isStatic(size) ? Product{size}
                                    : Product{1, {{tensor, dim}}};
}

std::optional<Product> Product::times(const Product &other) const {
  std::optional<int64_t> both = llvm::checkedMul(factor, other.factor);
  if (!both)
    return std::nullopt;
  Product product{*both, sizes};
  product.sizes.append(other.sizes);
  return product;
}

bool Product::operator==(const Product &other) const {
  return factor == other.factor &&
         std::is_permutation(sizes.begin(), sizes.end(), other.sizes.begin(),
                             other.sizes.end());
}

static std::optional<Product> combine(StringRef name, const Product &a,
                                      const Product &b) {
  if (name == "aten.mul.int")
    return a.times(b);
  if (name == "aten.add.int" && b == Product{0})
    return a;
  if (name == "aten.floordiv.int" && b == Product{1})
    return a;
  if (name == "aten.remainder.int" && b == Product{1})
    return Product{0};
  if (!a.sizes.empty() || !b.sizes.empty())
    return std::nullopt;
  std::optional<int64_t> number;
  if (name == "aten.add.int")
    number = llvm::checkedAdd(a.factor, b.factor);
  else if (name == "aten.sub.int")
    number = llvm::checkedSub(a.factor, b.factor);
  else if (name == "aten.floordiv.int" && b.factor > 0)
    number = floorDiv(a.factor, b.factor);
  else if (name == "aten.remainder.int" && a.factor >= 0 && b.factor > 0)
    number = a.factor % b.factor;
  else if (name == "aten.Int.bool" || name == "aten.Bool.int")
    number = a.factor != 0;
  else if (name == "aten.eq.int")
    number = a.factor == b.factor;
  else if (name == "aten.__not__")
    number = a.factor == 0;
  else if (name == "aten.__or__.bool")
    number = a.factor != 0 || b.factor != 0;
  return number ? std::optional(Product{*number}) : std::nullopt;
}

static std::optional<Product> evaluateProduct(Value value, unsigned depth) {
  // What torch-mlir computes for adaptive windows is 9 deep.
  constexpr unsigned kMaxDepth = 12;
  Operation *op = value.getDefiningOp();
  StringRef name = getTorchName(op);
  if (name == "constant.int" || name == "constant.bool") {
    auto number = op->getAttrOfType<IntegerAttr>("value");
    if (!number ||
        !llvm::is_contained({1U, 64U}, number.getValue().getBitWidth()))
      return std::nullopt;
    return Product{int64_t(number.getValue().getZExtValue())};
  }
  if (name.empty() || depth == kMaxDepth ||
      !llvm::is_contained({1U, 2U}, op->getNumOperands()))
    return std::nullopt;
  Value first = op->getOperand(0);
  std::optional<Product> b =
      evaluateProduct(op->getOperands().back(), depth + 1);
  if (RankedTensorType type = asTensorType(first.getType())) {
    int64_t rank = type.getRank();
    if (name != "aten.size.int" || !b || !b->sizes.empty() ||
        b->factor < -rank || b->factor >= rank)
      return std::nullopt;
    return Product::ofSize(first, int((b->factor + rank) % rank));
  }
  std::optional<Product> a = b ? evaluateProduct(first, depth + 1) : b;
  return a ? combine(name, *a, *b) : std::nullopt;
}

std::optional<Product> Product::evaluate(Value value) {
  return evaluateProduct(value, 0);
}

std::optional<int64_t> getTorchInteger(Value value) {
  std::optional<Product> product = Product::evaluate(value);
  if (!product || !product->sizes.empty())
    return std::nullopt;
  return product->factor;
}

std::optional<double> getTorchNumber(Value value) {
  Operation *op = value.getDefiningOp();
  if (getTorchName(op) != "constant.float")
    return getTorchInteger(value);
  auto number = op->getAttrOfType<FloatAttr>("value");
  return number ? std::optional(number.getValueAsDouble()) : std::nullopt;
}

std::optional<SmallVector<Value>> getTorchList(Value value) {
  Operation *op = value.getDefiningOp();
  if (getTorchName(op) != "prim.ListConstruct" ||
      llvm::any_of(value.getUsers(), mayChangeList))
    return std::nullopt;
  return SmallVector<Value>(op->getOperands());
}

std::optional<int> getTorchDim(Value value, int64_t rank) {
  std::optional<int64_t> dim = getTorchInteger(value);
  if (!dim || *dim < -rank || *dim >= rank)
    return std::nullopt;
  return int((*dim + rank) % rank);
}

} // namespace poolir::import
