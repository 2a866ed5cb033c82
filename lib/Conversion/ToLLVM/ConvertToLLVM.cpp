//===- ConvertToLLVM.cpp - The last stage ---------------------------------===//
//
// Loops on vectors and memrefs become the LLVM dialect, by upstream's passes.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ToLLVM/Allocations.h"
#include "Conversion/ToLLVM/Expansions.h"
#include "Conversion/ToLLVM/LoopNests.h"
#include "Conversion/ToLLVM/ParallelCalls.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "poolir/Passes.h"
#include "poolir/Schedule/Target.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLCONVERTTOLLVM
#include "poolir/Passes.h.inc"

static void addConversions(OpPassManager &manager) {
  manager.addPass(createConvertLinalgToLoopsPass());
  manager.addPass(memref::createExpandStridedMetadataPass());
  manager.addPass(createLowerAffinePass());
  manager.addPass(createCSEPass());
  manager.addPass(createLoopInvariantCodeMotionPass());
  manager.addPass(createConvertVectorToLLVMPass());
  manager.addPass(createSCFToControlFlowPass());
  manager.addPass(createConvertMathToLLVMPass());
  manager.addPass(createFinalizeMemRefToLLVMConversionPass());
  manager.addPass(createConvertFuncToLLVMPass());
  manager.addPass(createArithToLLVMConversionPass());
  manager.addPass(createConvertControlFlowToLLVMPass());
  manager.addPass(createConvertIndexToLLVMPass());
  manager.addPass(createUBToLLVMConversionPass());
  manager.addPass(createReconcileUnrealizedCastsPass());
}

/// Upstream derives the sizes of an expansion by dividing, and crashes if one
/// dimension is split into several dynamic ones.
static void resolveExpansions(ModuleOp module) {
  module.walk([](memref::ExpandShapeOp op) {
    auto isAmbiguous = [&](ArrayRef<int64_t> group) {
      return llvm::count_if(group, [&](int64_t dim) {
               return op.getType().isDynamicDim(dim);
             }) > 1;
    };
    SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
    if (llvm::none_of(groups, isAmbiguous))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
    auto [known, offset] = op.getType().getStridesAndOffset();
    auto choose = [&](int64_t stated, Value computed) {
      return ShapedType::isStatic(stated) ? OpFoldResult(b.getIndexAttr(stated))
                                          : computed;
    };
    SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
    SmallVector<OpFoldResult> strides(sizes.size());
    for (auto [group, innermost] : llvm::zip(groups, source.getStrides())) {
      Value stride = innermost;
      for (int64_t dim : llvm::reverse(group)) {
        Value size = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]);
        sizes[dim] = choose(op.getType().getDimSize(dim), size);
        strides[dim] = choose(known[dim], stride);
        stride = arith::MulIOp::create(b, stride, size);
      }
    }
    op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
        b, op.getType(), source.getBaseBuffer(),
        choose(offset, source.getOffset()), sizes, strides));
    op.erase();
  });
}

/// A strided memref.copy would call MLIR's runner library.
static void expandStridedCopies(ModuleOp module) {
  module.walk([](memref::CopyOp copy) {
    auto from = dyn_cast<MemRefType>(copy.getSource().getType());
    auto to = dyn_cast<MemRefType>(copy.getTarget().getType());
    if (!from || !to ||
        (from.getLayout().isIdentity() && to.getLayout().isIdentity()))
      return;
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
    copy.erase();
  });
}

/// The translation to LLVM IR spells out the inner axes of a constant, however
/// long, even if an outer one is empty.
static void clearEmptyGlobals(ModuleOp module) {
  module.walk([](memref::GlobalOp global) {
    if (!global.isExternal() &&
        llvm::is_contained(global.getType().getShape(), 0))
      global.setInitialValueAttr(UnitAttr::get(global.getContext()));
  });
}

/// Keeps the high half of a 16-bit product one instruction. Upstream widens the
/// factors, and LLVM loses the pattern once it hoists one out of a loop.
static void keepHighProducts(ModuleOp module) {
  module.walk([](arith::MulUIExtendedOp product) {
    auto type = dyn_cast<VectorType>(product.getHigh().getType());
    if (!type || type.getRank() != 1 || !type.getElementType().isInteger(16) ||
        !product.getLow().use_empty())
      return;
    ImplicitLocOpBuilder b(product.getLoc(), product);
    Value scale = LLVM::ConstantOp::create(b, b.getI32IntegerAttr(16));
    product.getHigh().replaceAllUsesWith(
        LLVM::CallIntrinsicOp::create(
            b, type, b.getStringAttr("llvm.umul.fix"),
            ValueRange{product.getLhs(), product.getRhs(), scale})
            .getResult(0));
    product.erase();
  });
}

/// Stores integer bits as they are. If they became f16 or bf16 first, LLVM
/// could move a select among them to that type, which takes library calls.
static void storeBitsAsIntegers(ModuleOp module) {
  module.walk([](LLVM::StoreOp store) {
    auto cast = store.getValue().getDefiningOp<LLVM::BitcastOp>();
    if (cast && getElementTypeOrSelf(cast.getArg()).isInteger(16))
      store.getValueMutable().assign(cast.getArg());
  });
}

/// Loads, shuffles and stores vectors of bf16 as their bits. Without bf16
/// instructions LLVM moves them lane by lane, and with them it aborts on some
/// shuffles whose length is no power of two.
static void moveBitsAsIntegers(ModuleOp module) {
  auto bitsOf = [](Type type) -> Type {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.getElementType().isBF16()
               ? vector.clone(IntegerType::get(type.getContext(), 16))
               : Type();
  };
  module.walk([&](Operation *op) {
    if (!isa<LLVM::LoadOp, LLVM::ShuffleVectorOp, LLVM::StoreOp>(op))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      if (Type bits = bitsOf(operand.get().getType()))
        operand.set(b.createOrFold<LLVM::BitcastOp>(bits, operand.get()));
    b.setInsertionPointAfter(op);
    for (Value result : op->getResults())
      if (Type bits = bitsOf(result.getType())) {
        auto lanes = LLVM::BitcastOp::create(b, result.getType(), result);
        result.replaceAllUsesExcept(lanes, lanes);
        result.setType(bits);
      }
  });
}

/// The descriptor of the memref that `address` points into.
static Value arrayOf(Value address) {
  while (isa_and_nonnull<LLVM::GEPOp, LLVM::ExtractValueOp>(
      address.getDefiningOp()))
    address = address.getDefiningOp()->getOperand(0);
  return address;
}

/// LLVM makes a masked store of one that keeps some lanes as they were. That is
/// ten times slower on AMD's cores, and stalls the next load on others.
static void keepStoresWhole(ModuleOp module) {
  module.walk([](LLVM::StoreOp store) {
    auto choice = store.getValue().getDefiningOp<LLVM::SelectOp>();
    if (!choice || !isa<VectorType>(choice.getCondition().getType()))
      return;
    for (Value lanes : {choice.getTrueValue(), choice.getFalseValue()})
      if (auto load = lanes.getDefiningOp<LLVM::LoadOp>();
          load && arrayOf(load.getAddr()) == arrayOf(store.getAddr()))
        store.setVolatile_(true);
  });
}

static void recordTarget(ModuleOp module, const Target &target) {
  MLIRContext *context = module.getContext();
  module->setDiscardableAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                             StringAttr::get(context, target.triple));
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.isPrivate())
      function.setLinkage(LLVM::Linkage::Internal);
    function.setTargetCpu(target.cpu);
    if (!target.features.empty())
      function.setTargetFeaturesAttr(
          LLVM::TargetFeaturesAttr::get(context, StringRef(target.features)));
  }
}

/// LLVM would abort on scalable vectors that the target lacks.
static LogicalResult verifyVectors(ModuleOp module, const Target &target) {
  auto isScalable = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.isScalable();
  };
  auto check = [&](Operation *op) -> WalkResult {
    if (llvm::none_of(op->getResultTypes(), isScalable))
      return success();
    return emitError(op->getLoc())
           << "expected a target with SVE for scalable vectors, found "
           << target.triple << " without it";
  };
  return success(target.hasScalableVectors ||
                 !module.walk(check).wasInterrupted());
}

static LogicalResult verifyConverted(ModuleOp module) {
  Operation *left = nullptr;
  module.walk([&](Operation *op) {
    // A leftover cast only points at another op.
    if (!isa<ModuleOp>(op) &&
        !isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect()) &&
        (!left || isa<UnrealizedConversionCastOp>(left)))
      left = op;
  });
  if (!left)
    return success();
  return emitError(left->getLoc())
         << "expected ops that lower to LLVM, found " << left->getName();
}

/// LLVM may turn an intrinsic into a call of the C routine of the same name,
/// which must then not be one of the module's own functions.
static LogicalResult verifyLibraryNames(ModuleOp module) {
  SymbolTable symbols(module);
  auto check = [&](Operation *op) -> WalkResult {
    StringRef name = op->getName().getStringRef();
    if (!name.consume_front("llvm.intr.") || op->getNumOperands() == 0)
      return success();
    Type type = getElementTypeOrSelf(op->getOperand(0));
    std::string routine =
        name.str() + (isa<FloatType>(type) && !type.isF64() ? "f" : "");
    auto function = symbols.lookup<LLVM::LLVMFuncOp>(routine);
    if (type.isInteger() || !function || function.isExternal())
      return success();
    return emitError(function.getLoc())
           << "expected a function name other than those of the C routines "
           << "that the code calls, found '" << routine << "'";
  };
  return failure(module.walk(check).wasInterrupted());
}

/// A function may have the name of one that the new code calls, like malloc.
static LogicalResult verifyNames(ModuleOp module) {
  auto check = [](ModuleOp each) -> WalkResult {
    return failure(failed(mlir::detail::verifySymbolTable(each)) ||
                   failed(verifyLibraryNames(each)));
  };
  return failure(module.walk(check).wasInterrupted());
}

namespace {
struct ConvertPass : impl::PoolConvertToLLVMBase<ConvertPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager manager(ModuleOp::getOperationName());
    addConversions(manager);
    manager.getDependentDialects(registry);
    registry.insert<func::FuncDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> machine = Target::get(target, cpu, features);
    if (!machine) {
      emitError(module.getLoc(), toString(machine.takeError()));
      return signalPassFailure();
    }
    expandStridedCopies(module);
    resolveExpansions(module);
    outlineLoopNests(module);
    clearEmptyGlobals(module);
    keepHighProducts(module);
    OpPassManager manager(ModuleOp::getOperationName());
    addConversions(manager);
    if (failed(verifyVectors(module, *machine)) ||
        failed(expandArithmetic(module, machine->hasNativeBF16)) ||
        failed(runPipeline(manager, module)) ||
        failed(verifyConverted(module)) || failed(verifyNames(module)))
      return signalPassFailure();
    moveBitsAsIntegers(module);
    storeBitsAsIntegers(module);
    keepStoresWhole(module);
    checkAllocations(module);
    lowerParallelCalls(module);
    recordTarget(module, *machine);
    if (failed(verifyNames(module)))
      signalPassFailure();
  }
};
} // namespace
} // namespace poolir
