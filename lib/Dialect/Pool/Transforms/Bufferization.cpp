//===- Bufferization.cpp - From tensors to memrefs ------------------------===//

#include "Attach.h"
#include "mlir/Dialect/Bufferization/IR/BufferDeallocationOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "poolir/Dialect/Pool/Transforms/ExternalModels.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace poolir;

namespace {
template <typename OpT>
struct Bufferizable
    : DstBufferizableOpInterfaceExternalModel<Bufferizable<OpT>, OpT> {
  /// Destinations are overwritten, so their contents are never copied. Access
  /// is not elementwise, so one that aliases an input gets a new buffer (G9).
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<PoolingOp>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = operand;
      if (isa<TensorType>(operand.getType()))
        buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    auto bufferized =
        cast<PoolingOp>(mlir::clone(rewriter, op, TypeRange(), buffers));
    replaceOpWithBufferizedValues(rewriter, op, bufferized.getDpsInits());
    return success();
  }
};

/// The bodies of a `pool.fused` hold no buffers, so there is nothing to free.
template <typename OpT>
struct OwnsNothing
    : BufferDeallocationOpInterface::ExternalModel<OwnsNothing<OpT>, OpT> {
  FailureOr<Operation *> process(Operation *op, DeallocationState &,
                                 const DeallocationOptions &) const {
    return op;
  }
};
} // namespace

void poolir::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, PoolDialect *) {
    attachToPoolingOps<Bufferizable>(*context);
    attachToOps<OwnsNothing, FusedOp, YieldOp>(*context);
  });
}
