//===- PoolOps.td - The ops of the pool dialect ------------*- tablegen -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_POOLOPS_TD
#define POOLIR_DIALECT_POOL_IR_POOLOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "poolir/Dialect/Pool/IR/PoolBase.td"
include "poolir/Dialect/Pool/IR/PoolInterfaces.td"

// The shared verifier checks ranks and types, as it can say more about them.
def Pool_Operand : AnyTypeOf<[AnyRankedTensor, AnyMemRef], "ranked tensor or memref">;

// The clauses, in groups. The shared parser accepts those that an op declares.
defvar Pool_CommonClauses = (ins
  Pool_LayoutAttr:$layout,
  OptionalAttr<Pool_IndexEncodingAttr>:$index_encoding,
  OptionalAttr<Pool_PlanAttr>:$plan);
defvar Pool_WindowClauses = (ins
  OptionalAttr<DenseI64ArrayAttr>:$kernel,
  OptionalAttr<DenseI64ArrayAttr>:$strides,
  OptionalAttr<DenseI64ArrayAttr>:$dilations,
  OptionalAttr<DenseI64ArrayAttr>:$pad_begin,
  OptionalAttr<DenseI64ArrayAttr>:$pad_end,
  OptionalAttr<Pool_AutoPadAttr>:$auto_pad,
  OptionalAttr<Pool_RoundingAttr>:$rounding);
defvar Pool_SlidingClauses = !con(Pool_WindowClauses, (ins
  OptionalAttr<Pool_PadModeAttr>:$pad_mode,
  OptionalAttr<AnyAttrOf<[F64Attr, I64Attr]>>:$pad_value));

defvar Pool_ValueClauses = (ins
  Pool_KindAttr:$kind,
  OptionalAttr<AnyAttrOf<[Pool_TapCountAttr, I64Attr]>>:$divisor,
  OptionalAttr<F64Attr>:$p,
  OptionalAttr<Pool_NanModeAttr>:$nan,
  OptionalAttr<I64Attr>:$min_count,
  OptionalAttr<AnyAttrOf<[F64Attr, I64Attr]>>:$empty_value);
defvar Pool_IntegerClauses = (ins
  UnitAttr:$is_unsigned,
  OptionalAttr<I64Attr>:$input_zero_point,
  OptionalAttr<I64Attr>:$output_zero_point,
  OptionalAttr<DenseI64ArrayAttr>:$scale,
  OptionalAttr<Pool_IntRoundingAttr>:$int_rounding);

defvar Pool_SharedMethods = [{
  ::llvm::LogicalResult $cppClass::verify() { return detail::verify(*this); }
  void $cppClass::getEffects(::llvm::SmallVectorImpl<
      ::mlir::MemoryEffects::EffectInstance> &effects) {
    detail::getEffects(*this, effects);
  }
  ::mlir::Speculation::Speculatability $cppClass::getSpeculatability() {
    return detail::getSpeculatability(*this);
  }
  ::llvm::LogicalResult $cppClass::reifyResultShapes(
      ::mlir::OpBuilder &builder, ::mlir::ReifiedRankedShapedTypeDims &shapes) {
    return detail::reifyResultShapes(*this, builder, shapes);
  }
  ::llvm::LogicalResult $cppClass::readProperties(
      ::mlir::DialectBytecodeReader &reader, ::mlir::OperationState &state) {
    state.getOrAddProperties<Properties>();
    return detail::readProperties(reader, state);
  }
  void $cppClass::writeProperties(::mlir::DialectBytecodeWriter &writer) {
    detail::writeProperties(*this, writer);
  }
}];

defvar Pool_PoolingTraits = [
  Pool_PoolingOp,
  DeclareOpInterfaceMethods<ConditionallySpeculatable>,
  DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
  DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                            ["reifyResultShapes"]>];

class Pool_PoolingOpBase<string mnemonic, int rank, string direction,
                         string roles, string inits, list<Trait> traits = []>
    : Op<Pool_Dialect, mnemonic, traits # Pool_PoolingTraits> {
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let useCustomPropertiesEncoding = 1;
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "const PoolSpec &":$spec,
                                 "const PoolOperands &":$operands), [{
    detail::build($_builder, $_state, Direction::}] # direction # [{, spec, operands);
  }]>];
  let extraClassDeclaration = [{
    Direction getDirection() { return Direction::}] # direction # [{; }
    unsigned getSpatialRank() { return }] # rank # [{; }
    PoolOperands getRoles() { return }] # roles # [{; }
    ::mlir::MutableOperandRange getDpsInitsMutable() { return }] # inits # [{; }
  }];
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return detail::parse(parser, state, Direction::}] # direction # [{);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      detail::print(printer, *this);
    }
  }] # !cast<string>(Pool_SharedMethods);
}

class Pool_ForwardOp<string mnemonic, int rank, dag window>
    : Pool_PoolingOpBase<mnemonic, rank, "Forward",
                         "{getInput(), getDest(), getIndices()}",
                         "{*this, 1, (*this)->getNumOperands() - 1}"> {
  let arguments = !con(
    (ins Pool_Operand:$input, Pool_Operand:$dest, Optional<Pool_Operand>:$indices),
    Pool_CommonClauses, window, Pool_ValueClauses, Pool_IntegerClauses);
}

// ODS checks the sizes of the optional segments only.
def Pool_HasGradientAndDest : PredOpTrait<
  "'operandSegmentSizes' gives one gradient and one destination",
  CPred<"getODSOperands(0).size() == 1 && getODSOperands(3).size() == 1">>;

class Pool_GradientOp<string mnemonic, int rank, dag window>
    : Pool_PoolingOpBase<mnemonic, rank, "Gradient",
                         "{getDest(), getGradient(), getIndices(), getInput()}",
                         "getDestMutable()",
                         [AttrSizedOperandSegments, Pool_HasGradientAndDest]> {
  let arguments = !con(
    (ins Pool_Operand:$gradient, Optional<Pool_Operand>:$input,
         Optional<Pool_Operand>:$indices, Pool_Operand:$dest),
    Pool_CommonClauses, window, Pool_ValueClauses);
}

class Pool_UnpoolOp<string mnemonic, int rank>
    : Pool_PoolingOpBase<mnemonic, rank, "Unpool",
                         "{getDest(), getValues(), getIndices()}",
                         "getDestMutable()"> {
  let arguments = !con(
    (ins Pool_Operand:$values, Pool_Operand:$indices, Pool_Operand:$dest),
    Pool_CommonClauses, Pool_WindowClauses);
}

def Pool_Pool2DOp : Pool_ForwardOp<"pool2d", 2, Pool_SlidingClauses> {
  let summary = "Pools sliding windows over two spatial axes";
  let description = [{
    Reduces each window of `input` to one element of `dest`. For `max` and
    `min`, a second destination receives the winners' indices (I1, I2).

    ```mlir
    func.func @stem(%x: tensor<1x112x112x64xf32>) -> tensor<1x56x56x64xf32> {
      %init = tensor.empty() : tensor<1x56x56x64xf32>
      %y = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2]
             pad_begin = [1, 1] pad_end = [1, 1]
             ins(%x : tensor<1x112x112x64xf32>) outs(%init : tensor<1x56x56x64xf32>)
             -> tensor<1x56x56x64xf32>
      return %y : tensor<1x56x56x64xf32>
    }
    ```
  }];
}

def Pool_Pool3DOp : Pool_ForwardOp<"pool3d", 3, Pool_SlidingClauses> {
  let summary = "`pool.pool2d` over three spatial axes";
}

def Pool_AdaptivePool2DOp : Pool_ForwardOp<"adaptive_pool2d", 2, (ins)> {
  let summary = "Pools two spatial axes to the destination's size";
  let description = [{
    Takes its windows from the size of `dest` (G6). Size 1 is global pooling.

    ```mlir
    func.func @global(%x: memref<?x64x?x?xf32>, %y: memref<?x64x1x1xf32>) {
      pool.adaptive_pool2d avg channels_first
        ins(%x : memref<?x64x?x?xf32>) outs(%y : memref<?x64x1x1xf32>)
      return
    }
    ```
  }];
}

def Pool_AdaptivePool3DOp : Pool_ForwardOp<"adaptive_pool3d", 3, (ins)> {
  let summary = "`pool.adaptive_pool2d` over three spatial axes";
}

def Pool_Pool2DGradOp : Pool_GradientOp<"pool2d_grad", 2, Pool_SlidingClauses> {
  let summary = "The gradient of `pool.pool2d`";
  let description = [{
    Writes every element of `dest` with the input gradient of the forward op
    that has the same clauses (B1 to B4). `max` and `min` need either the saved
    `indices` or the forward `input`; `lp` needs the `input`; `avg` needs it
    only with `nan = ignore`.

    ```mlir
    func.func @back(%dy: memref<1x4x4x8xf32>, %i: memref<1x4x4x8xi8>, %dx: memref<1x8x8x8xf32>) {
      pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
        index_encoding = window ins(%dy : memref<1x4x4x8xf32>)
        indices(%i : memref<1x4x4x8xi8>) outs(%dx : memref<1x8x8x8xf32>)
      return
    }
    ```
  }];
}

def Pool_Pool3DGradOp : Pool_GradientOp<"pool3d_grad", 3, Pool_SlidingClauses> {
  let summary = "The gradient of `pool.pool3d`";
}

def Pool_AdaptivePool2DGradOp
    : Pool_GradientOp<"adaptive_pool2d_grad", 2, (ins)> {
  let summary = "The gradient of `pool.adaptive_pool2d`";
}

def Pool_AdaptivePool3DGradOp
    : Pool_GradientOp<"adaptive_pool3d_grad", 3, (ins)> {
  let summary = "The gradient of `pool.adaptive_pool3d`";
}

def Pool_Unpool2DOp : Pool_UnpoolOp<"unpool2d", 2> {
  let summary = "Writes values at their indices into zeros";
  let description = [{
    Follows rule I3. The `window` encoding also needs the forward op's window
    clauses; with the others they are optional, and check the shapes.

    ```mlir
    func.func @up(%v: memref<1x8x4x4xf32>, %i: memref<1x8x4x4xi64>, %y: memref<1x8x8x8xf32>) {
      pool.unpool2d channels_first ins(%v, %i : memref<1x8x4x4xf32>, memref<1x8x4x4xi64>)
        outs(%y : memref<1x8x8x8xf32>)
      return
    }
    ```
  }];
}

def Pool_Unpool3DOp : Pool_UnpoolOp<"unpool3d", 3> {
  let summary = "`pool.unpool2d` over three spatial axes";
}

def Pool_HasSourceAndDests : PredOpTrait<
  "'operandSegmentSizes' gives one source and one or two destinations",
  CPred<"getODSOperands(0).size() == 1 && "
        "llvm::is_contained({1, 2}, int(getODSOperands(5).size()))">>;

def Pool_FusedOp : Op<Pool_Dialect, "fused",
    [AttrSizedOperandSegments, Pool_HasSourceAndDests, IsolatedFromAbove] #
    Pool_PoolingTraits> {
  let summary = "A forward or gradient op, with elementwise code around it";
  let description = [{
    Computes what the op named first computes, on the values that the `prologue`
    makes of its `ins` operand, and stores what the `epilogue` makes of its
    results (F1 to F5). `--pool-fuse` creates it, and `--pool-unfuse` takes it
    apart.

    A body's block takes the element that it transforms, then one element of
    each further operand. That is a number, or an array with a map from the
    element's coordinates to its own. A body that just yields its element is
    not printed.

    ```mlir
    !x = tensor<1x8x8x16xf32>
    !y = tensor<1x4x4x16xf32>
    func.func @scaled(%x: !x, %scales: tensor<16xf32>, %init: !y) -> !y {
      %y = pool.fused pool2d max channels_last kernel = [2, 2] strides = [2, 2]
             ins(%x : !x) outs(%init : !y)
             prologue(%scales : tensor<16xf32> at affine_map<(n, h, w, c) -> (c)>) {
             ^bb0(%element: f32, %scale: f32):
               %product = arith.mulf %element, %scale : f32
               pool.yield %product : f32
             } -> !y
      return %y : !y
    }
    ```

    With the clause `indices_only`, the one destination of a `max` or `min`
    takes the indices, and the values are dropped.
  }];
  let arguments = !con(
    (ins Pool_Operand:$source, Optional<Pool_Operand>:$input,
         Optional<Pool_Operand>:$saved_indices,
         Variadic<AnyType>:$prologue_operands,
         Variadic<AnyType>:$epilogue_operands, Variadic<Pool_Operand>:$dests,
         StrAttr:$pooling, AffineMapArrayAttr:$prologue_maps,
         AffineMapArrayAttr:$epilogue_maps, UnitAttr:$indices_only),
    Pool_CommonClauses, Pool_SlidingClauses, Pool_ValueClauses,
    Pool_IntegerClauses);
  let regions = (region SizedRegion<1>:$prologue, SizedRegion<1>:$epilogue);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let useCustomPropertiesEncoding = 1;
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "Direction":$direction, "const PoolSpec &":$spec,
                                 "const PoolOperands &":$operands,
                                 "const Fusion &":$fusion)>];
  let extraClassDeclaration = [{
    Direction getDirection();
    unsigned getSpatialRank();
    bool isAdaptive();
    PoolOperands getRoles();
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getDestsMutable(); }
  }];
  let extraClassDefinition = Pool_SharedMethods;
}

def Pool_YieldOp : Op<Pool_Dialect, "yield",
    [Pure, Terminator, HasParent<"FusedOp">]> {
  let summary = "Gives the value of a prologue or an epilogue";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Pool_IndexOp : Op<Pool_Dialect, "index", [Pure, HasParent<"FusedOp">]> {
  let summary = "A coordinate of the element in a prologue or an epilogue";
  let description = [{ It is to `pool.fused` what `linalg.index` is to linalg. }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$dim);
  let results = (outs Index:$coordinate);
  let assemblyFormat = "$dim attr-dict";
}

def Pool_OutputSizeOp : Op<Pool_Dialect, "output_size", [Pure]> {
  let summary = "The output size along one axis";
  let description = [{
    Applies G2 or G4 to an input size. The result is 0 if no window fits, and a
    pooling op then fails its check.

    ```mlir
    func.func @size(%input: index) -> index {
      %size = pool.output_size %input kernel = 3 stride = 2 pad_begin = 1 rounding = ceil
      return %size : index
    }
    ```
  }];
  let arguments = (ins
    Index:$input, I64Attr:$kernel, I64Attr:$stride,
    OptionalAttr<I64Attr>:$dilation, OptionalAttr<I64Attr>:$pad_begin,
    OptionalAttr<I64Attr>:$pad_end, OptionalAttr<Pool_AutoPadAttr>:$auto_pad,
    OptionalAttr<Pool_RoundingAttr>:$rounding);
  let results = (outs Index:$size);
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "const Window &":$window)>];
  let extraClassDeclaration = [{ Window getWindow(); }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // POOLIR_DIALECT_POOL_IR_POOLOPS_TD
