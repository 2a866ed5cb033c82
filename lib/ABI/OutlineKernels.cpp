//===- OutlineKernels.cpp - Each pooling becomes a kernel -----------------===//
//
//   %y = pool.pool2d ... ins(%x : tensor<..>) outs(%init : tensor<..>)
//
// becomes a call, which the host lowers as it likes, and a kernel for poolir:
//
//   %y = call @pool_kernel_0(%x, %init)
//   ...
//   func.func private @pool_kernel_0(tensor<..>, tensor<..>) -> tensor<..>
//   module @pool_kernels {
//     func.func @pool_kernel_0(%x: memref<..>, %y: memref<..>) {
//       pool.pool2d ... ins(%x : memref<..>) outs(%y : memref<..>)
//
//===----------------------------------------------------------------------===//

#include "ABI/Eligibility.h"
#include "ABI/Kernels.h"
#include "Dialect/Pool/IR/Remarks.h"
#include "mlir/IR/IRMapping.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLOUTLINEKERNELS
#include "poolir/Passes.h.inc"

/// The operands of `op` in a kernel's order, which has the destinations last.
static SmallVector<OpOperand *> orderOperands(PoolingOp op) {
  SmallVector<OpOperand *> operands = op.getDpsInputOperands();
  llvm::append_range(operands,
                     llvm::make_pointer_range(op.getDpsInitsMutable()));
  return operands;
}

/// A function that runs `op` on memrefs. It has no name or module yet.
static OwningOpRef<func::FuncOp> createKernel(PoolingOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  auto kernel = func::FuncOp::create(b, "", b.getFunctionType({}, {}));
  Block *entry = kernel.addEntryBlock();
  SmallVector<Value> operands(op->getNumOperands());
  for (OpOperand *operand : orderOperands(op))
    operands[operand->getOperandNumber()] =
        entry->addArgument(toBuffer(operand->get().getType()), b.getLoc());
  kernel.setType(b.getFunctionType(entry->getArgumentTypes(), {}));
  b.setInsertionPointToStart(entry);
  Operation *copy = b.insert(
      Operation::create(op.getLoc(), op->getName(), {}, operands,
                        op->getDiscardableAttrDictionary(),
                        op->getPropertiesStorage(), {}, op->getNumRegions()));
  IRMapping mapping;
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    from.cloneInto(&to, mapping);
  func::ReturnOp::create(b);
  return kernel;
}

static std::string print(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().printGenericOpForm().useLocalScope());
  return text;
}

LogicalResult outlineKernels(ModuleOp host, const HostLimits &limits) {
  SmallVector<PoolingOp> ops;
  host.walk([&](PoolingOp op) {
    if (whyNoKernel(op, host, limits).empty())
      ops.push_back(op);
  });
  if (ops.empty())
    return success();

  SymbolTable symbols(host);
  auto kernels = symbols.lookup<ModuleOp>(kKernelsModuleName);
  if (!kernels && symbols.lookup(kKernelsModuleName))
    return emitError(symbols.lookup(kKernelsModuleName)->getLoc())
           << "expected the name @" << kKernelsModuleName
           << " to be free for the kernels, found it taken";
  if (!kernels)
    symbols.insert(kernels =
                       ModuleOp::create(host.getLoc(), kKernelsModuleName));

  llvm::StringMap<func::FuncOp> declarations;
  unsigned number = 0;
  for (PoolingOp op : ops) {
    OwningOpRef<func::FuncOp> kernel = createKernel(op);
    auto operands = llvm::map_to_vector(
        orderOperands(op), [](OpOperand *each) { return each->get(); });
    func::FuncOp &declaration =
        declarations[print(*kernel) + std::to_string(op->getNumResults())];
    if (!declaration) {
      do
        kernel->setName("pool_kernel_" + std::to_string(number++));
      while (symbols.lookup(kernel->getName()));
      declaration = func::FuncOp::create(
          op.getLoc(), kernel->getName(),
          FunctionType::get(host.getContext(), ValueRange(operands).getTypes(),
                            op->getResultTypes()));
      declaration.setPrivate();
      symbols.insert(declaration, kernels->getIterator());
      kernels.push_back(kernel.release());
    }
    OpBuilder b(op);
    op->replaceAllUsesWith(
        func::CallOp::create(b, op.getLoc(), declaration, operands));
    op.erase();
  }
  return success();
}

namespace {
struct OutlineKernelsPass : impl::PoolOutlineKernelsBase<OutlineKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp host = getOperation();
    HostLimits limits{freestanding};
    host.walk([&](PoolingOp op) {
      std::string reason = whyNoKernel(op, host, limits);
      if (!reason.empty() && op->getParentOfType<ModuleOp>() == host)
        tell(op.getLoc(), Outcome::Left, "kernels",
             op->getName().getStringRef() + " stays with the host: " + reason,
             /*prints=*/true);
    });
    if (failed(outlineKernels(host, limits)))
      signalPassFailure();
  }
};
} // namespace
} // namespace poolir
