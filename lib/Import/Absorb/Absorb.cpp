//===- Absorb.cpp - Taking in the ops around a pooling --------------------===//
//
//   %a = transpose %x to NHWC
//   %b = pad %a with 0                     %y = pool.pool2d avg channels_first
//   %c = sum over the windows of %b   =>          pad_begin = ... pad_end = ...
//   %d = divide %c by counts                      ins(%x)
//   %y = transpose %d to NCHW
//
// Each earlier tensor that the pooling could read is paired with each later one
// that it could write. Of the pairs that one pool op can state, the one that
// saves most passes over memory wins.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Absorb.h"
#include "Import/Absorb/Build.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Absorb/Fit.h"
#include "Import/Absorb/Neighbours.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

/// The relative error of rounding to `type`, as a stored reciprocal has it.
static double getRoundingError(Type type) {
  constexpr double kSlack = 1.01, kErrorOfOurOwn = 1e-15;
  auto real = dyn_cast<FloatType>(type);
  return kErrorOfOurOwn +
         (real ? std::ldexp(kSlack, -int(real.getFPMantissaWidth())) : 0);
}

/// An average's gradient spreads its input out by the stride, and sums each
/// window of that. Gives the axes the windows of the forward op.
static std::optional<Refusal> turnIntoGradient(Pooling &pooling) {
  if (pooling.spec.kind != Kind::Avg || pooling.spec.divisor.taps ||
      pooling.isPlainReduction)
    return Refusal{"the input is dilated"};
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    if (!axis.isSpatial)
      continue;
    Window &window = axis.window;
    int64_t windows = pooling.input.sizeOf(number);
    if (axis.isWhole || window.stride != 1 || ShapedType::isDynamic(windows) ||
        ShapedType::isDynamic(axis.outputs) || !isWithinLimits(axis) ||
        windows > kMaxExtent || window.padBegin >= window.span())
      return Refusal{
          "the input is dilated, but not as in an average's gradient"};
    int64_t size = std::exchange(axis.outputs, windows);
    window.stride = std::exchange(axis.spread, 1);
    window.padBegin = window.span() - 1 - window.padBegin;
    window.padEnd = maxOf(axis.reach() - size, 0);
  }
  pooling.direction = Direction::Gradient;
  return std::nullopt;
}

/// No sum of f16 leaves the range of f32, in which it is taken.
static bool sumsInWiderRange(const Pooling &pooling) {
  return getElementTypeOrSelf(pooling.input.tensor).isF16() &&
         pooling.spec.kind == Kind::Avg;
}

/// Fits the windows of `source`, whatever comes after them.
static OrRefusal<Pooling> settle(Pooling pooling) {
  if (pooling.direction == Direction::Forward &&
      (!pooling.tap.factor.getUniform() ||
       llvm::any_of(pooling.axes,
                    [](const Axis &axis) { return axis.spread > 1; })))
    if (std::optional<Refusal> refusal = turnIntoGradient(pooling))
      return *refusal;
  // Only a gradient divides before it sums. At stride 1, any sum is one.
  if (Pooling gradient = pooling; pooling.direction == Direction::Forward &&
                                  pooling.tap.factor.getUniform() != 1.0 &&
                                  !sumsInWiderRange(pooling) &&
                                  !turnIntoGradient(gradient))
    pooling = gradient;
  if (std::optional<Refusal> refusal = checkType(pooling.input.tensor))
    return *refusal;
  if (std::optional<Refusal> refusal = fitWindows(pooling))
    return *refusal;
  return pooling;
}

/// Whether the pool op's sum has the range of the original one. A program may
/// sum in f64, or scale its taps first, just so that nothing overflows.
static bool keepsRange(const Pooling &pooling, Type summed, const Term &after) {
  Type element = getElementTypeOrSelf(pooling.input.tensor);
  if (summed.isF64() && !element.isF64())
    return false;
  if (sumsInWiderRange(pooling))
    return true;
  // A gradient divides before it sums, and a forward op after.
  const Term &moved =
      pooling.direction == Direction::Gradient ? after : pooling.tap;
  return moved.factor.getUniform() == 1.0 && !after.isScaledRoot;
}

namespace {
class Absorber {
public:
  Absorber(const Pooling &original, Importer importer)
      : original(original), importer(importer) {}

  OrRefusal<Pooling> run(Remarks &remarks);

private:
  OrRefusal<Pooling> join(Pooling pooling, bool hasNewPads, const Sink &sink);
  bool takeRoot(Pooling &pooling, const Sink &sink);
  bool takeDivisor(Pooling &pooling, bool hasNewPads, const Sink &sink);
  bool canTransposeAfter(Value result);

  const Pooling &original;
  Importer importer;
};
} // namespace

/// Whether `sink` is the root that makes the sum of powers an lp norm.
bool Absorber::takeRoot(Pooling &pooling, const Sink &sink) {
  // An exponent's error grows with the logarithm of the base, so those of
  // f16 and bf16 must be exact.
  Type type = getElementTypeOrSelf(sink.result.tensor);
  double tolerance =
      std::min(getRoundingError(type),
               getRoundingError(Float32Type::get(type.getContext())));
  if (pooling.tap.isOdd || pooling.direction != Direction::Forward ||
      pooling.spec.divisor.taps || pooling.tap.factor.getUniform() != 1.0 ||
      !(std::abs(pooling.tap.power * sink.term.power - 1) <= 2 * tolerance) ||
      !sink.term.factor.all([](double factor) { return factor > 0; }))
    return false;
  pooling.spec.kind = Kind::Lp;
  pooling.spec.p = pooling.tap.power;
  // The term holds for finite sums above 0.
  return llvm::all_of(std::array<double, 3>{0, HUGE_VAL, NAN},
                      [&](double value) {
                        return keepsValue(original, sink, importer, value);
                      });
}

/// Makes one divisor of the op's own, and the factors before and after it.
bool Absorber::takeDivisor(Pooling &pooling, bool hasNewPads,
                           const Sink &sink) {
  const Term &tap = pooling.tap, &after = sink.term;
  bool isScaled = tap.factor.getUniform() != 1.0 || after.hasSizes() ||
                  after.factor.getUniform() != 1.0;
  bool counts = pooling.spec.divisor.taps.has_value();
  if (!isScaled && !(counts && hasNewPads))
    return true;
  // A gradient divides before it sums.
  if (pooling.direction == Direction::Gradient &&
      (after.hasSizes() || !after.factor.getUniform()))
    return false;
  std::optional<Table> own = counts ? countValidTaps(original) : Table(1);
  std::optional<Table> divisors;
  if (own)
    divisors = Table::zip(
        {&*own, &tap.factor, &after.factor}, [&](ArrayRef<double> each) {
          return each[0] / each[1] / std::pow(each[2], 1 / after.power);
        });
  if (!divisors)
    return false;
  Term wanted(*divisors);
  wanted.sizes = after.inverseSizes;
  wanted.inverseSizes = after.sizes;
  if (!fitDivisor(pooling, wanted,
                  getRoundingError(getElementTypeOrSelf(sink.result.tensor))))
    return false;
  if (counts && !isScaled && !pooling.spec.divisor.taps &&
      llvm::none_of(original.axes, std::mem_fn(&Axis::isPadded)))
    pooling.spec.divisor = {TapCount::Kernel};
  return true;
}

/// The one pool op from a settled source to `sink`.
OrRefusal<Pooling> Absorber::join(Pooling pooling, bool hasNewPads,
                                  const Sink &sink) {
  pooling.result = sink.result;
  if (isIntegerSum(pooling)) {
    if (mayWrap(pooling) || pooling.direction != Direction::Forward ||
        !pooling.tap.isPlain() || !sink.term.isPlain())
      return Refusal{"an integer sum wraps"};
    std::optional<Refusal> refusal = checkBuildable(pooling);
    return refusal ? OrRefusal<Pooling>(*refusal) : pooling;
  }
  if (getElementTypeOrSelf(pooling.input.tensor) !=
      getElementTypeOrSelf(sink.result.tensor))
    return Refusal{"the input and the output differ in element type"};
  Refusal unlike{"the taps are changed before they are reduced"};
  if (pooling.spec.selects()) {
    // A start value of a wider type may not be one of this type.
    Type type = getElementTypeOrSelf(sink.result.tensor);
    if (!pooling.tap.isPlain() || !sink.term.isPlain() ||
        (sink.term.isRounded && pooling.start &&
         roundTo(type, *pooling.start) != pooling.start))
      return unlike;
  } else {
    bool isLinear = pooling.tap.power == 1 && pooling.tap.isOdd;
    if (isLinear ? sink.term.power != 1 || !sink.term.isOdd
                 : !takeRoot(pooling, sink))
      return unlike;
    if (!keepsRange(pooling, getElementTypeOrSelf(original.result.tensor),
                    sink.term))
      return Refusal{"a pool op's sum could overflow where this one does not"};
    if (!takeDivisor(pooling, hasNewPads, sink))
      return unlike;
  }
  if (std::optional<Refusal> refusal = checkBuildable(pooling))
    return *refusal;
  return pooling;
}

/// Whether `op` only puts the dimensions of a tensor in another order.
static bool isTransposition(Operation *op) {
  if (!op || op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      isFree(op))
    return false;
  Value input = op->getOperand(0);
  Evaluator evaluator;
  evaluator.assume(input, Term::unknown(identityDims(shapeOf(input).size())));
  std::optional<Term> term = evaluator.evaluate(op->getResult(0));
  return term && term->isPlain() &&
         !llvm::is_sorted(llvm::filter_to_vector(
             *term->dims, [](int dim) { return dim != kNoDim; }));
}

/// Whether a transposition before `result`'s readers would be absorbed in turn.
bool Absorber::canTransposeAfter(Value result) {
  SmallVector<Operation *> readers = getReaders(result);
  return !readers.empty() && llvm::all_of(readers, [&](Operation *reader) {
    return importer(reader) || isTransposition(reader);
  });
}

static void notePad(Remarks &remarks, Operation *op, const Twine &reason) {
  remarks[op] = ("the pad stays beside the pool op: " + reason).str();
}

void noteTransposition(Remarks &remarks, Operation *op) {
  remarks[op] = "the transposition stays beside the pool op: no other one "
                "undoes it, or no layout has its order";
}

/// Whether `op` divides, or multiplies by a constant.
static bool scales(Operation *op) {
  auto check = [](Operation *each) {
    std::optional<Arithmetic> arithmetic = getArithmetic(each);
    bool found = arithmetic == Arithmetic::Divide ||
                 (arithmetic == Arithmetic::Multiply &&
                  (getUniformValue(each->getOperand(0)) ||
                   getUniformValue(each->getOperand(1))));
    return found ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

static void noteWhatStays(const Pooling &pooling, const Refusal &pad,
                          Remarks &remarks) {
  Operation *before = pooling.input.tensor.getDefiningOp();
  if (before && isPad(before))
    notePad(remarks, before,
            pad.reason.empty() ? "no pool op with these pads has its divisor "
                                 "and its number of windows"
                               : pad.reason);
  Operation *saved =
      pooling.forwardInput ? pooling.forwardInput.getDefiningOp() : nullptr;
  if (saved && isPad(saved))
    notePad(
        remarks, saved,
        "it does not hold the identity, or no slice of the gradient undoes it");
  if (isTransposition(before))
    noteTransposition(remarks, before);
  SmallVector<Operation *> readers = getReaders(pooling.result.tensor);
  bool isSum = pooling.spec.kind == Kind::Avg && !pooling.spec.divisor.taps &&
               pooling.spec.divisor.constant == 1;
  for (Operation *reader : readers) {
    if (isTransposition(reader))
      noteTransposition(remarks, reader);
    if (isSum && scales(reader))
      remarks[reader] =
          std::string("the divisor stays beside the pool op: ") +
          (readers.size() > 1 ? "the sum has other uses"
                              : "the op does more than divide by a whole "
                                "constant or by a static count of taps");
  }
}

OrRefusal<Pooling> Absorber::run(Remarks &remarks) {
  SmallVector<Source, 0> sources = {{original}};
  SmallVector<Sink, 0> sinks = {{original.result, Term::unknown({})}}, roots;
  if (original.direction == Direction::Forward) {
    sources = findSources(original, importer);
    sinks = findSinks(original, importer, /*isSigned=*/true);
    roots = findSinks(original, importer, /*isSigned=*/false);
  }

  // In halves of a pass. A new transposition must replace more than one pass,
  // unless the next pooling can take it in.
  constexpr int kPass = 2, kTransposition = 3, kHandedOn = 1;
  std::optional<Pooling> best;
  int bestGain = INT_MIN;
  Refusal first, pad;
  for (const Source &source : sources) {
    OrRefusal<Pooling> settled = settle(source.pooling);
    if (!settled) {
      first = first.reason.empty() ? settled.refusal : first;
      continue;
    }
    for (const Sink &sink : source.pooling.tap.isOdd ? sinks : roots) {
      OrRefusal<Pooling> joined = join(*settled, source.hasNewPads, sink);
      if (!joined) {
        first = first.reason.empty() ? joined.refusal : first;
        continue;
      }
      int gain = kPass * int(source.saved + sink.saved);
      if (transposes(*joined))
        gain -=
            canTransposeAfter(sink.result.tensor) ? kHandedOn : kTransposition;
      if (gain < bestGain)
        continue;
      bestGain = gain;
      best = std::move(*joined);
      pad = source.pad;
    }
  }
  if (!best)
    return first;
  noteWhatStays(*best, pad, remarks);
  return *best;
}

OrRefusal<Pooling> absorb(const Pooling &pooling, Importer importer,
                          Remarks &remarks) {
  return Absorber(pooling, importer).run(remarks);
}

} // namespace poolir::import
