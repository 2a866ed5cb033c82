//===- PoolBase.td - The pool dialect and its attributes ---*- tablegen -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_POOLBASE_TD
#define POOLIR_DIALECT_POOL_IR_POOLBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Pool_Dialect : Dialect {
  let name = "pool";
  let cppNamespace = "::poolir";
  let summary = "Pooling ops that own their padding";
  let description = [{
    The ops are in destination style, work on tensors or memrefs, and overwrite
    their destinations. [spec.md](spec.md) has the rules that labels such as G1
    refer to, and [dialect.md](dialect.md) has the clauses.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
}

class Pool_Enum<string name, list<I32EnumCase> cases>
    : I32Enum<name, name, cases> {
  let cppNamespace = "::poolir";
}

def Pool_Kind : Pool_Enum<"Kind", [
  I32EnumCase<"Max", 0, "max">, I32EnumCase<"Min", 1, "min">,
  I32EnumCase<"Avg", 2, "avg">, I32EnumCase<"Lp", 3, "lp">]>;
def Pool_Layout : Pool_Enum<"Layout", [
  I32EnumCase<"ChannelsLast", 0, "channels_last">,
  I32EnumCase<"ChannelsFirst", 1, "channels_first">,
  I32EnumCase<"Blocked", 2, "blocked">]>;
def Pool_Rounding : Pool_Enum<"Rounding", [
  I32EnumCase<"Floor", 0, "floor">, I32EnumCase<"Ceil", 1, "ceil">,
  I32EnumCase<"CeilKeep", 2, "ceil_keep">]>;
def Pool_AutoPad : Pool_Enum<"AutoPad", [
  I32EnumCase<"SameUpper", 0, "same_upper">,
  I32EnumCase<"SameLower", 1, "same_lower">]>;
def Pool_TapCount : Pool_Enum<"TapCount", [
  I32EnumCase<"Valid", 0, "valid">, I32EnumCase<"Padded", 1, "padded">,
  I32EnumCase<"Kernel", 2, "kernel">]>;
def Pool_NanMode : Pool_Enum<"NanMode", [
  I32EnumCase<"Propagate", 0, "propagate">, I32EnumCase<"Ignore", 1, "ignore">]>;
def Pool_IntRounding : Pool_Enum<"IntRounding", [
  I32EnumCase<"HalfAway", 0, "half_away">,
  I32EnumCase<"HalfEven", 1, "half_even">,
  I32EnumCase<"TowardZero", 2, "toward_zero">,
  I32EnumCase<"DoubleRound", 3, "double_round">]>;
def Pool_IndexEncoding : Pool_Enum<"IndexEncoding", [
  I32EnumCase<"Plane", 0, "plane">, I32EnumCase<"Tensor", 1, "tensor">,
  I32EnumCase<"Window", 2, "window">]>;
def Pool_Strategy : Pool_Enum<"Strategy", [
  I32EnumCase<"Scalar", 0, "scalar">, I32EnumCase<"Window", 1, "window">,
  I32EnumCase<"Direct", 2, "direct">, I32EnumCase<"Buffered", 3, "buffered">,
  I32EnumCase<"Scatter", 4, "scatter">, I32EnumCase<"Scan", 5, "scan">,
  I32EnumCase<"Registers", 6, "registers">]>;
def Pool_LaneAxis : Pool_Enum<"LaneAxis", [
  I32EnumCase<"Channels", 0, "channels">, I32EnumCase<"Width", 1, "width">,
  I32EnumCase<"Taps", 2, "taps">]>;

class Pool_EnumAttr<EnumInfo info, string name>
    : EnumAttr<Pool_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}

def Pool_KindAttr : Pool_EnumAttr<Pool_Kind, "kind">;
def Pool_LayoutAttr : Pool_EnumAttr<Pool_Layout, "layout">;
def Pool_RoundingAttr : Pool_EnumAttr<Pool_Rounding, "rounding">;
def Pool_AutoPadAttr : Pool_EnumAttr<Pool_AutoPad, "auto_pad">;
def Pool_TapCountAttr : Pool_EnumAttr<Pool_TapCount, "taps">;
def Pool_NanModeAttr : Pool_EnumAttr<Pool_NanMode, "nan">;
def Pool_IntRoundingAttr : Pool_EnumAttr<Pool_IntRounding, "int_rounding">;
def Pool_IndexEncodingAttr
    : Pool_EnumAttr<Pool_IndexEncoding, "index_encoding">;

def Pool_PlanAttr : AttrDef<Pool_Dialect, "Plan"> {
  let mnemonic = "plan";
  let summary = "How to lower one op";
  let description = [{
    `--pool-schedule` writes a plan and `--convert-pool-to-affine` follows it.
    A plan changes speed and the order of float sums, and nothing else.
    [architecture.md](architecture.md#glossary) defines the words used here.

    Plans of release 0.1 wrote `phases` as `taps`, and `part_taps` as
    `row_tile`. The strategy tells which was meant, so they still read.
  }];
  let parameters = (ins
    EnumParameter<Pool_Strategy>:$strategy,
    EnumParameter<Pool_LaneAxis>:$lanes,
    DefaultValuedParameter<"int64_t", "1", "lanes in a vector">:$width,
    DefaultValuedParameter<"int64_t", "1", "vectors per step">:$unroll,
    DefaultValuedParameter<"int64_t", "1", "rows per step">:$rows,
    DefaultValuedParameter<"int64_t", "1", "columns per step">:$columns,
    DefaultValuedParameter<"int64_t", "1", "taps per step of the window strategy">:$taps,
    DefaultValuedParameter<"int64_t", "0", "rows per tile of a scatter or a scan; 0 is all">:$row_tile,
    DefaultValuedParameter<"int64_t", "0", "columns per tile; 0 is all">:$column_tile,
    DefaultValuedParameter<"int64_t", "0", "channels per tile; 0 is all">:$channel_tile,
    DefaultValuedParameter<"int64_t", "0", "least memory traffic of a task; 0 is all">:$task_bytes,
    DefaultValuedParameter<"int64_t", "0", "elements to prefetch ahead">:$prefetch,
    DefaultValuedParameter<"bool", "false", "store past the caches">:$streaming,
    DefaultValuedParameter<"bool", "false", "assume no NaN, and redo rows that have one">:$optimistic,
    DefaultValuedParameter<"bool", "false", "use scalable vectors">:$scalable,
    DefaultValuedParameter<"bool", "false", "the target's max propagates NaN">:$native_max,
    DefaultValuedParameter<"bool", "false", "the target converts f16">:$native_f16,
    DefaultValuedParameter<"int64_t", "1", "load one tap in so many, and shift lanes for the others">:$phases,
    DefaultValuedParameter<"int64_t", "0", "taps per part of a global window; 0 is all">:$part_taps,
    DefaultValuedParameter<"int64_t", "0", "a row of up to so many steps has no loop; 0 leaves this and the next two fields to the lowering">:$unrolled_steps,
    DefaultValuedParameter<"bool", "false", "the taps along the depth have no loop">:$unrolled_depth,
    DefaultValuedParameter<"bool", "false", "the rows of the row buffer share one loop">:$joint_rows,
    DefaultValuedParameter<"bool", "false", "a run shorter than a vector takes a mask">:$masked,
    DefaultValuedParameter<"int64_t", "0", "planes to transpose into channels at a time; 0 is none">:$planes,
    DefaultValuedParameter<"int64_t", "1", "taps that a row in registers reduces ahead, by doubling">:$run,
    DefaultValuedParameter<"bool", "false", "with indices, narrow elements are compared as f32">:$widened,
    DefaultValuedParameter<"bool", "false", "a scatter first adds up neighbours that have one winner">:$merged,
    DefaultValuedParameter<"bool", "false", "a scan scans only the leading axes, and reads each window's columns or share">:$sparse,
    DefaultValuedParameter<"bool", "false", "a scan takes the last axis before the others">:$line_first);
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins
    "Strategy":$strategy, "LaneAxis":$lanes, "int64_t":$width,
    "int64_t":$unroll, "int64_t":$rows, "int64_t":$columns, "int64_t":$taps,
    "int64_t":$row_tile, "int64_t":$column_tile, "int64_t":$channel_tile,
    "int64_t":$task_bytes, "int64_t":$prefetch, "bool":$streaming,
    "bool":$optimistic, "bool":$scalable, "bool":$native_max, "bool":$native_f16,
    CArg<"int64_t", "1">:$phases, CArg<"int64_t", "0">:$part_taps,
    CArg<"int64_t", "0">:$unrolled_steps, CArg<"bool", "false">:$unrolled_depth,
    CArg<"bool", "false">:$joint_rows, CArg<"bool", "false">:$masked,
    CArg<"int64_t", "0">:$planes, CArg<"int64_t", "1">:$run,
    CArg<"bool", "false">:$widened, CArg<"bool", "false">:$merged,
    CArg<"bool", "false">:$sparse, CArg<"bool", "false">:$line_first), [{
    if (strategy == Strategy::Buffered && phases == 1)
      std::swap(taps, phases);
    if (strategy == Strategy::Window && part_taps == 0)
      std::swap(row_tile, part_taps);
    return $_get($_ctxt, strategy, lanes, width, unroll, rows, columns, taps,
                 row_tile, column_tile, channel_tile, task_bytes, prefetch,
                 streaming, optimistic, scalable, native_max, native_f16, phases,
                 part_taps, unrolled_steps, unrolled_depth, joint_rows, masked,
                 planes, run, widened, merged, sparse, line_first);
  }]>];
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

#endif // POOLIR_DIALECT_POOL_IR_POOLBASE_TD
