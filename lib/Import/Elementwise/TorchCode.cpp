//===- TorchCode.cpp - Elementwise ops of the torch dialect ---------------===//
//
// These are the activations that stand beside poolings, and what an lp pooling
// is made of. They are read on f32 and f64 alone, and only where PyTorch
// promotes no tensor to another type.
//
//===----------------------------------------------------------------------===//

#include "Import/Elementwise/Code.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {
using namespace arith;

static Value relu(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.maximumf", {x[0], b.number(x[0].getType(), 0)});
}

static Value clamp(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.minimumf",
                 {b.apply("arith.maximumf", {x[0], x[1]}), x[2]});
}

static Value relu6(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.minimumf", {relu(b, x), b.number(x[0].getType(), 6)});
}

static Value leakyRelu(ScalarBuilder &b, ValueRange x) {
  return b.select(b.compare(CmpFPredicate::OGT, x[0], 0), x[0],
                  b.apply("arith.mulf", x));
}

static Value reluGradient(ScalarBuilder &b, ValueRange x) {
  return b.select(CmpFOp::create(b, CmpFPredicate::OLE, x[1], x[2]),
                  b.number(x[0].getType(), 0), x[0]);
}

static Value sigmoid(ScalarBuilder &b, ValueRange x) {
  return b.logistic(x[0]);
}

static Value silu(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.mulf", {x[0], b.logistic(x[0])});
}

static Value sign(ScalarBuilder &b, ValueRange x) {
  Type type = x[0].getType();
  Value other = b.select(b.compare(CmpFPredicate::OLT, x[0], 0),
                         b.number(type, -1), b.number(type, 0));
  return b.select(b.compare(CmpFPredicate::OGT, x[0], 0), b.number(type, 1),
                  other);
}

static Value add(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.addf", {x[0], b.createOrFold<MulFOp>(x[1], x[2])});
}

static Value subtract(ScalarBuilder &b, ValueRange x) {
  return b.apply("arith.subf", {x[0], b.createOrFold<MulFOp>(x[1], x[2])});
}

/// PyTorch has the same special cases, which need no libm.
static Value power(ScalarBuilder &b, ValueRange x) {
  APFloat exponent(0.0);
  matchPattern(x[1], m_ConstantFloat(&exponent));
  if (exponent.isExactlyValue(0.5))
    return b.apply("math.sqrt", x[0]);
  if (exponent.isExactlyValue(-0.5))
    return b.apply("math.rsqrt", x[0]);
  int factors = 0;
  for (int whole : {1, 2, 3})
    factors = exponent.isExactlyValue(whole) ? whole : factors;
  Value product = factors ? x[0] : b.apply("math.powf", x);
  while (--factors > 0)
    product = b.apply("arith.mulf", {product, x[0]});
  return product;
}

template <CmpFPredicate Predicate>
static Value compare(ScalarBuilder &b, ValueRange x) {
  return CmpFOp::create(b, Predicate, x[0], x[1]);
}

static Value where(ScalarBuilder &b, ValueRange x) {
  return b.select(x[0], x[1], x[2]);
}

namespace {
struct TorchOp {
  StringLiteral name;
  /// The elements of the operands and then of the result: f for the float type,
  /// and b for booleans. An operand may be a tensor or a constant number.
  StringLiteral types;
  /// One scalar op, or else the function that writes several.
  StringLiteral plain;
  Value (*write)(ScalarBuilder &, ValueRange) = nullptr;
};
} // namespace

constexpr TorchOp kTorchOps[] = {
    {"abs", "ff", "math.absf"},
    {"add", "ffff", "", add},
    {"clamp", "ffff", "", clamp},
    {"div", "fff", "arith.divf"},
    {"eq", "ffb", "", compare<CmpFPredicate::OEQ>},
    {"exp", "ff", "math.exp"},
    {"ge", "ffb", "", compare<CmpFPredicate::OGE>},
    {"gt", "ffb", "", compare<CmpFPredicate::OGT>},
    {"hardtanh", "ffff", "", clamp},
    {"le", "ffb", "", compare<CmpFPredicate::OLE>},
    {"leaky_relu", "fff", "", leakyRelu},
    {"lt", "ffb", "", compare<CmpFPredicate::OLT>},
    {"maximum", "fff", "arith.maximumf"},
    {"minimum", "fff", "arith.minimumf"},
    {"mul", "fff", "arith.mulf"},
    {"neg", "ff", "arith.negf"},
    {"pow.Tensor_Scalar", "fff", "", power},
    {"relu", "ff", "", relu},
    {"relu6", "ff", "", relu6},
    {"rsqrt", "ff", "math.rsqrt"},
    {"sgn", "ff", "", sign},
    {"sigmoid", "ff", "", sigmoid},
    {"sign", "ff", "", sign},
    {"silu", "ff", "", silu},
    {"sqrt", "ff", "math.sqrt"},
    {"sub", "ffff", "", subtract},
    {"tanh", "ff", "math.tanh"},
    {"threshold_backward", "ffff", "", reluGradient},
    {"where.self", "bfff", "", where}};

static const TorchOp *findTorchOp(Operation *op) {
  StringRef name = getTorchName(op);
  if (!name.consume_front("aten."))
    return nullptr;
  if (!name.consume_back(".Tensor"))
    name.consume_back(".Scalar");
  for (const TorchOp &each : kTorchOps)
    if (each.name == name && each.types.size() == op->getNumOperands() + 1)
      return &each;
  return nullptr;
}

std::optional<ElementCode> readTorchCode(Operation *op) {
  const TorchOp *known = findTorchOp(op);
  if (!known)
    return std::nullopt;
  Type real;
  auto holds = [&](Value tensor, char kind) {
    Type element = asTensorType(tensor.getType()).getElementType();
    if (kind == 'b')
      return element.isInteger(1);
    real = real ? real : element;
    return element == real && (real.isF32() || real.isF64());
  };
  ElementCode code{asSignless(op->getResult(0).getType())};
  SmallVector<std::optional<double>> numbers;
  for (auto [use, kind] : llvm::zip(op->getOpOperands(), known->types))
    if (numbers.emplace_back(getTorchNumber(use.get()))
            ? kind != 'f'
            : !code.addBroadcastOperand(use) || !holds(use.get(), kind))
      return std::nullopt;
  if (!holds(op->getResult(0), known->types.back()) || !real)
    return std::nullopt;
  code.write = [=](ScalarBuilder &b, ValueRange elements) {
    auto next = elements.begin();
    auto x = llvm::map_to_vector(numbers, [&](std::optional<double> number) {
      return number ? b.number(real, *number) : *next++;
    });
    return known->write ? known->write(b, x) : b.apply(known->plain, x);
  };
  return code;
}

} // namespace poolir::import
