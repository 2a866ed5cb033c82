//===- ValueBounds.cpp - What is known of pool.output_size ----------------===//

#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Dialect/Pool/Transforms/ExternalModels.h"

using namespace mlir;
using namespace poolir;

/// The least and the greatest size that G2 or G4 can give. They differ only for
/// `ceil`, which may drop a window.
static std::pair<AffineExpr, AffineExpr> formulas(const Window &window,
                                                  AffineExpr input) {
  if (window.isSame())
    return {input.ceilDiv(window.stride), input.ceilDiv(window.stride)};
  AffineExpr slack = input + (window.padBegin + window.padEnd - window.span());
  AffineExpr most =
      1 + (window.rule == SizeRule::Floor ? slack.floorDiv(window.stride)
                                          : slack.ceilDiv(window.stride));
  return {window.rule == SizeRule::Ceil ? most - 1 : most, most};
}

namespace {
struct SizeBounds
    : ValueBoundsOpInterface::ExternalModel<SizeBounds, OutputSizeOp> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  void populateBoundsForIndexValue(Operation *op, Value size,
                                   ValueBoundsConstraintSet &bounds) const {
    Window window = cast<OutputSizeOp>(op).getWindow();
    Value input = cast<OutputSizeOp>(op).getInput();
    auto known = [&](presburger::BoundType side, int64_t otherwise) {
      return ValueBoundsConstraintSet::computeConstantBound(
                 side, input, nullptr, /*closedUB=*/true)
          .value_or(otherwise);
    };
    int64_t low = known(presburger::BoundType::LB, -1),
            high = known(presburger::BoundType::UB, kMaxExtent + 1);
    auto sizeAt = [&](int64_t length) {
      return window.outputSize(std::clamp<int64_t>(length, 0, kMaxExtent));
    };
    bounds.bound(size) >= 0;
    bounds.bound(size) <= std::max<int64_t>(sizeAt(high), 0);
    // The size is 0 outside the op's limits, and where the formula is negative.
    auto [least, most] = formulas(window, bounds.getExpr(input));
    if (low >= 0)
      bounds.bound(size) <= most + std::max<int64_t>(-sizeAt(low), 0);
    if (low >= 1 && high <= kMaxExtent)
      bounds.bound(size) >= least;
  }
};
} // namespace

void poolir::registerValueBoundsModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, PoolDialect *) {
    OutputSizeOp::attachInterface<SizeBounds>(*context);
  });
}
