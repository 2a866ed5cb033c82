//===- Global.cpp - Which reductions are global pooling -------------------===//

#include "Import/Absorb/Global.h"
#include "Import/Absorb/Neighbours.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {

/// Whether `next` goes on with the reduction of `first`.
static bool continues(const Pooling &first, const OrRefusal<Pooling> &next) {
  Type type = getElementTypeOrSelf(first.result.tensor);
  // A quantized mean has rounded its sum.
  if (!first.spec.selects() && !isa<FloatType>(type) && !first.objection)
    return false;
  auto isCut = [](const Axis &axis) { return axis.isSpatial && !axis.isWhole; };
  return next && next->isPlainReduction && llvm::none_of(next->axes, isCut) &&
         next->tap.isPlain() &&
         first.objection.has_value() == next->objection.has_value() &&
         next->spec.kind == first.spec.kind &&
         next->spec.nan == first.spec.nan &&
         next->spec.quantization.isUnsigned ==
             first.spec.quantization.isUnsigned &&
         next->start == first.start &&
         getElementTypeOrSelf(next->result.tensor) == type;
}

/// `pooling` with the reduction that alone reads its result, if there is one.
static std::optional<Pooling> joinNext(Pooling pooling, Importer importer) {
  for (const Sink &sink : findSinks(pooling, importer, /*isSigned=*/true)) {
    SmallVector<Operation *> readers = getReaders(sink.result.tensor);
    if (!sink.term.isPlain() || sink.term.isRounded || readers.size() != 1)
      break;
    OrRefusal<Pooling> next = importer(readers.front());
    if (!continues(pooling, next) || next->input.tensor != sink.result.tensor)
      continue;
    for (auto [axis, reduced] : llvm::zip(sink.result.axes, next->axes))
      if (axis != kNoDim && reduced.isWhole)
        pooling.axes[axis] = reduced;
    pooling.result = next->result;
    for (int &axis : pooling.result.axes)
      axis = axis == kNoDim ? kNoDim : sink.result.axes[axis];
    return pooling;
  }
  return std::nullopt;
}

/// Whether `pooling` goes on from a reduction that has it as its only reader.
static bool isLaterLink(const Pooling &pooling, Importer importer) {
  for (const Source &source : findSources(pooling, importer)) {
    Value input = source.pooling.input.tensor;
    if (!source.pooling.tap.isPlain() || getReaders(input).size() != 1)
      break;
    if (Operation *op = input.getDefiningOp())
      if (OrRefusal<Pooling> first = importer(op);
          first && first->isPlainReduction && continues(*first, pooling))
        return true;
  }
  return false;
}

/// Whether elementwise ops spread the result over the input's shape again.
static bool isNormalization(const Pooling &pooling) {
  constexpr size_t kMaxVisited = 32;
  SetVector<Value> reached;
  reached.insert(pooling.result.tensor);
  for (size_t next = 0; next < std::min(reached.size(), kMaxVisited); ++next) {
    Value value = reached[next];
    for (Operation *user : value.getUsers()) {
      auto linalg = dyn_cast<linalg::LinalgOp>(user);
      if (user->getNumResults() != 1)
        continue;
      Value result = user->getResult(0);
      if (linalg ? linalg.getNumReductionLoops() > 0
                 : !getArithmetic(user) && !getRearrangement(user) &&
                       result.getType() != value.getType())
        continue;
      if (shapeOf(result) == shapeOf(pooling.input.tensor))
        return true;
      reached.insert(result);
    }
  }
  return false;
}

bool reducesImage(ArrayRef<int64_t> shape, ArrayRef<bool> isReduced,
                  function_ref<bool()> isNormalization) {
  int rank = int(shape.size()), first = rank, last = -1;
  for (int dim : llvm::seq(rank)) {
    first = isReduced[dim] ? std::min(first, dim) : first;
    last = isReduced[dim] ? dim : last;
  }
  for (int dim = first; dim < last; ++dim)
    if (!isReduced[dim] && shape[dim] != 1)
      return false;
  int axes = last - first + 1;
  // A front end writes a row as an image of height 1.
  if (axes == 1)
    return rank >= 4 && first >= 2 && shape[first - 1] == 1 &&
           !isNormalization();
  // Without a batch, only the uses tell an image from a layer norm's input.
  if (rank == 3)
    return axes == 2 && !isNormalization();
  return (axes == 2 || axes == 3) && first >= 1 && rank - axes >= 2;
}

static bool reducesImage(const Pooling &pooling) {
  auto isReduced = llvm::map_to_vector(pooling.input.axes, [&](int axis) {
    return axis != kNoDim && pooling.axes[axis].isWhole;
  });
  return reducesImage(shapeOf(pooling.input.tensor), isReduced,
                      [&] { return isNormalization(pooling); });
}

static bool readsImage(const Pooling &pooling, Importer importer) {
  return llvm::any_of(findSources(pooling, importer), [](const Source &source) {
    return reducesImage(source.pooling);
  });
}

OrRefusal<Pooling> asGlobalPooling(const Pooling &reduction,
                                   Importer importer) {
  if (isLaterLink(reduction, importer))
    return Refusal{};
  Pooling chain = reduction;
  for (size_t link = 0; link < chain.axes.size(); ++link) {
    std::optional<Pooling> longer = joinNext(chain, importer);
    if (!longer)
      break;
    chain = std::move(*longer);
  }
  if (readsImage(chain, importer))
    return chain;
  if (readsImage(reduction, importer))
    return reduction;
  if (chain.axes.size() < 3 || isNormalization(chain))
    return Refusal{};
  return Refusal{kNoImage.str()};
}

} // namespace poolir::import
