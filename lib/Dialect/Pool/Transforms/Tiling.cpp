//===- Tiling.cpp - TilingInterface for every pooling op ------------------===//

#include "Attach.h"
#include "Tile.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "poolir/Dialect/Pool/Transforms/ExternalModels.h"

using namespace mlir;
using namespace poolir;

namespace {
/// The loops are the dimensions of the destination.
template <typename OpT>
struct Tileable : TilingInterface::ExternalModel<Tileable<OpT>, OpT> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(
        cast<PoolingOp>(op).getSpec().rank(), utils::IteratorType::parallel);
  }

  SmallVector<Range> getIterationDomain(Operation *op,
                                        OpBuilder &builder) const {
    Value destination = cast<PoolingOp>(op).getDpsInits().front();
    SmallVector<Range> domain;
    for (int64_t dim :
         llvm::seq(cast<ShapedType>(destination.getType()).getRank()))
      domain.push_back(
          {builder.getIndexAttr(0),
           linalg::createFoldedDimOp(builder, op->getLoc(), destination, dim),
           builder.getIndexAttr(1)});
    return domain;
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    return createTile(builder, cast<PoolingOp>(op), offsets, sizes,
                      /*isAnySlice=*/false);
  }

  LogicalResult
  getResultTilePosition(Operation *, OpBuilder &, unsigned,
                        ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        SmallVectorImpl<OpFoldResult> &resultOffsets,
                        SmallVectorImpl<OpFoldResult> &resultSizes) const {
    resultOffsets.assign(offsets);
    resultSizes.assign(sizes);
    return success();
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &builder, unsigned number,
      ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes,
      SmallVectorImpl<OpFoldResult> &domainOffsets,
      SmallVectorImpl<OpFoldResult> &domainSizes) const {
    return getResultTilePosition(op, builder, number, offsets, sizes,
                                 domainOffsets, domainSizes);
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &builder, unsigned number,
                          ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    FailureOr<TilingResult> result = createTile(
        builder, cast<PoolingOp>(op), offsets, sizes, /*isAnySlice=*/true);
    if (succeeded(result))
      result->tiledValues = {result->tiledValues[number]};
    return result;
  }
};
} // namespace

void poolir::registerTilingModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, PoolDialect *) {
    context->loadDialect<affine::AffineDialect, linalg::LinalgDialect,
                         scf::SCFDialect>();
    attachToPoolingOps<Tileable>(*context);
  });
}
