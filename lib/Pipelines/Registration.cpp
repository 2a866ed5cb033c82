//===- Registration.cpp - The dialects that the pipeline uses -------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/AllocationOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Vector/Transforms/SubsetOpInterfaceImpl.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Dialect/Pool/Transforms/ExternalModels.h"
#include "poolir/Pipelines.h"

using namespace mlir;

void poolir::registerPoolDialect(DialectRegistry &registry) {
  registry.insert<PoolDialect>();
  registerBufferizationModels(registry);
  registerTilingModels(registry);
  registerValueBoundsModels(registry);
}

void poolir::registerPipelineDialects(DialectRegistry &registry) {
  registerPoolDialect(registry);
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  bufferization::BufferizationDialect, cf::ControlFlowDialect,
                  func::FuncDialect, index::IndexDialect, linalg::LinalgDialect,
                  LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                  ml_program::MLProgramDialect, quant::QuantDialect,
                  scf::SCFDialect, tensor::TensorDialect, tosa::TosaDialect,
                  vector::VectorDialect>();
  for (auto *add :
       {affine::registerValueBoundsOpInterfaceExternalModels,
        arith::registerBufferDeallocationOpInterfaceExternalModels,
        arith::registerBufferizableOpInterfaceExternalModels,
        arith::registerBufferViewFlowOpInterfaceExternalModels,
        arith::registerValueBoundsOpInterfaceExternalModels,
        bufferization::func_ext::registerBufferizableOpInterfaceExternalModels,
        cf::registerBufferDeallocationOpInterfaceExternalModels,
        cf::registerBufferizableOpInterfaceExternalModels,
        func::registerInlinerExtension,
        linalg::registerBufferizableOpInterfaceExternalModels,
        linalg::registerSubsetOpInterfaceExternalModels,
        memref::registerAllocationOpInterfaceExternalModels,
        memref::registerBufferViewFlowOpInterfaceExternalModels,
        memref::registerValueBoundsOpInterfaceExternalModels,
        scf::registerBufferDeallocationOpInterfaceExternalModels,
        scf::registerBufferizableOpInterfaceExternalModels,
        scf::registerValueBoundsOpInterfaceExternalModels,
        tensor::registerBufferizableOpInterfaceExternalModels,
        tensor::registerInferTypeOpInterfaceExternalModels,
        tensor::registerSubsetOpInterfaceExternalModels,
        tensor::registerValueBoundsOpInterfaceExternalModels,
        vector::registerBufferizableOpInterfaceExternalModels,
        vector::registerSubsetOpInterfaceExternalModels})
    add(registry);
}
