//===- Norms.cpp - An average between a power and its root ----------------===//
//
// PyTorch has no op for lp pooling. It exports
//
//   %a = avg_pool2d(%x ** p)
//   %y = (sign(%a) * relu(abs(%a)) * taps) ** (1 / p)
//
// The ops on each side are written out for one element, and then evaluated.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Evaluator.h"
#include "Import/Elementwise/Code.h"
#include "Import/Torch/TorchPooling.h"

#include <cmath>

namespace poolir::import {

/// The most ops to look past on either side.
constexpr unsigned kMaxSteps = 16;

namespace {
/// The code that computes an element of other tensors from one of `root`.
class Trace {
public:
  explicit Trace(Value root) : b(root.getLoc(), root.getContext()), root(root) {
    b.setInsertionPointToStart(&block);
    elements[root] = block.addArgument(
        asSignless(root.getType()).getElementType(), root.getLoc());
  }

  /// What `tensor` is, if the root is `assumed`.
  std::optional<Term> evaluate(Value tensor, Term assumed) {
    Value element = trace(tensor, 0);
    Evaluator evaluator;
    evaluator.assume(block.getArgument(0), std::move(assumed));
    if (!element || tensor.getType() != root.getType())
      return std::nullopt;
    return evaluator.evaluate(element);
  }

private:
  Value trace(Value tensor, unsigned depth);

  Block block;
  ScalarBuilder b;
  Value root;
  DenseMap<Value, Value> elements;
};
} // namespace

Value Trace::trace(Value tensor, unsigned depth) {
  Operation *op = tensor.getDefiningOp();
  if (!elements.try_emplace(tensor).second || !op || depth == kMaxSteps)
    return elements[tensor];
  if (auto splat = dyn_cast_or_null<SplatElementsAttr>(getHostConstant(op)))
    return elements[tensor] =
               arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
  std::optional<ElementCode> code = ElementCode::read(op);
  if (!code || code->type.getShape() != asSignless(root.getType()).getShape())
    return {};
  SmallVector<Value> operands;
  for (OpOperand *use : code->operands)
    if (!operands.emplace_back(trace(use->get(), depth + 1)))
      return {};
  return elements[tensor] =
             code->write ? code->write(b, operands) : operands.front();
}

/// Each earlier tensor x of which `input` is |x|^p, with that p.
static SmallVector<std::pair<Value, double>> findPowers(Value input) {
  SmallVector<std::pair<Value, double>> powers;
  Value earlier = input;
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    Operation *op = earlier.getDefiningOp();
    std::optional<ElementCode> code = op ? ElementCode::read(op) : std::nullopt;
    if (!code)
      break;
    earlier = code->operands.front()->get();
    std::optional<Term> term =
        Trace(earlier).evaluate(input, Term::unknown({}));
    if (term && term->dims && term->power > 0 && !term->isOdd &&
        term->factor.getUniform() == 1.0)
      powers.emplace_back(earlier, term->power);
  }
  return powers;
}

/// The later tensors that all uses of `value` lead to.
static SmallVector<Value> findLater(Value value) {
  SmallVector<Value> later;
  SetVector<Operation *> waiting;
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    waiting.insert_range(getTorchReaders(value));
    if (waiting.empty() || llvm::any_of(waiting, [&](Operation *op) {
          return op->getBlock() != value.getParentBlock() ||
                 op->getNumResults() != 1;
        }))
      break;
    Operation *op = *llvm::min_element(waiting, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    waiting.remove(op);
    value = op->getResult(0);
    if (waiting.empty())
      later.push_back(value);
  }
  return later;
}

/// Whether `later` is the p-th root of `taps` times the average.
static bool isRoot(Trace &average, Value later, double p, double taps) {
  Term sum = Term::unknown({}, /*isSigned=*/false);
  sum.factor = 1 / taps;
  std::optional<Term> root = average.evaluate(later, sum);
  std::optional<double> factor = root ? root->factor.getUniform() : 0;
  auto isOne = [&](double value) {
    auto type = cast<FloatType>(asSignless(later.getType()).getElementType());
    return std::abs(value - 1) <=
           std::ldexp(4, -int(type.getFPMantissaWidth()));
  };
  // The term holds for finite sums above 0.
  auto keeps = [&](double value) {
    std::optional<Term> term = average.evaluate(later, Table(value));
    std::optional<double> found = term ? term->getUniform() : std::nullopt;
    return found && (std::isnan(value) ? std::isnan(*found) : *found == value);
  };
  return root && factor && !root->isScaledRoot && isOne(*factor) &&
         isOne(root->power * p) && keeps(0) && keeps(HUGE_VAL) && keeps(NAN);
}

/// Whether each window is divided by all the taps of the kernel.
static bool dividesByKernel(const TorchPooling &average) {
  const PoolSpec &spec = average.spec;
  ArrayRef<int64_t> shape = asSignless(average.source.getType()).getShape();
  auto isWhole = [&](auto each) {
    auto [window, size] = each;
    Window floor = window;
    floor.rule = SizeRule::Floor;
    return (!Axis{window}.isPadded() ||
            spec.divisor.taps == TapCount::Padded) &&
           (window.rule == floor.rule ||
            (size >= 1 && size <= kMaxExtent &&
             window.outputSize(size) == floor.outputSize(size)));
  };
  return spec.divisor.taps && !spec.isAdaptive() &&
         llvm::all_of(
             llvm::zip(ArrayRef(spec.windows).take_back(average.spatialRank),
                       shape.take_back(average.spatialRank)),
             isWhole);
}

void absorbNorm(TorchPooling &average) {
  PoolSpec &spec = average.spec;
  if (spec.kind != Kind::Avg || average.direction != Direction::Forward ||
      spec.divisor.constant < 1)
    return;
  Trace trace(average.results.front());
  for (auto [input, p] : findPowers(average.source)) {
    for (Value later : findLater(average.results.front())) {
      if (dividesByKernel(average) &&
          isRoot(trace, later, p, double(spec.kernelTaps())))
        spec.divisor = {};
      else if (!isRoot(trace, later, p, 1))
        continue;
      spec.kind = Kind::Lp;
      spec.p = p;
      average.source = input;
      average.results = {later};
      return;
    }
  }
}

} // namespace poolir::import
