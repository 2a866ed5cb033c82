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
def Pool_PadMode : Pool_Enum<"PadMode", [
  I32EnumCase<"Constant", 0, "constant">, I32EnumCase<"Reflect", 1, "reflect">,
  I32EnumCase<"Symmetric", 2, "symmetric">, I32EnumCase<"Edge", 3, "edge">,
  I32EnumCase<"Wrap", 4, "wrap">]>;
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

def Pool_ScanLine : Pool_Enum<"ScanLine", [
  I32EnumCase<"Last", 0, "last">, I32EnumCase<"First", 1, "first">,
  I32EnumCase<"Sparse", 2, "sparse">]>;

class Pool_EnumAttr<EnumInfo info, string name>
    : EnumAttr<Pool_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}

def Pool_KindAttr : Pool_EnumAttr<Pool_Kind, "kind">;
def Pool_LayoutAttr : Pool_EnumAttr<Pool_Layout, "layout">;
def Pool_RoundingAttr : Pool_EnumAttr<Pool_Rounding, "rounding">;
def Pool_AutoPadAttr : Pool_EnumAttr<Pool_AutoPad, "auto_pad">;
def Pool_PadModeAttr : Pool_EnumAttr<Pool_PadMode, "pad_mode">;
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
    [glossary.md](glossary.md) defines the words used here.


    A plan's `version` names its format, which is 2. Of a
    plan with another version or none, only the `strategy` is read, as a hint:
    the op is planned anew, with that strategy if it is legal.

    | field | default | meaning |
    |---|---|---|
    | `strategy` | | `scalar`, `window`, `direct`, `buffered`, `registers`, `scan` or `scatter` |
    | `lanes` | | What the lanes run along: `channels`, `width` or `taps` |
    | `width` | 1 | The lanes of a vector |
    | `planes` | 0 | The planes to transpose into channels at a time; 0 is none |
    | `unroll` | 1 | The vectors of a step: of channels, taps or a gradient's run in `window`, where with several `taps` it sizes the tile; of channels in `direct`; of the row buffer's fill in `buffered`; of windows with indices in `registers` |
    | `rows`, `columns` | 1 | The windows of a step, or for a gradient its elements and cells |
    | `taps` | 1 | The taps of a step of `window` |
    | `unrolled_steps` | 1 | A row of up to so many steps has no loop |
    | `unrolled_depth` | false | The taps along the depth have no loop |
    | `joint_rows` | false | The rows of the row buffer share one loop |
    | `phases` | 1 | Load one tap in so many, and shift lanes for the others |
    | `run` | 1 | The taps that a row in registers reduces ahead, by doubling |
    | `line` | `last` | A scan takes the last axis `last` or `first`. With `sparse` it reads each window's columns or shares instead |
    | `optimistic` | false | Assume that there is no NaN, and redo the rows that have one |
    | `widened` | false | With indices, compare narrow elements as f32 |
    | `merged` | false | A scatter first adds up neighbours that have one winner |
    | `peeled` | false | The rows of a sum that no border cuts have code of their own |
    | `row_tile`, `column_tile`, `channel_tile` | 0 | The size of a tile; 0 is all. Only `scatter` and `scan` tile rows |
    | `task_bytes` | 0 | The least memory traffic of a task; 0 is all |
    | `part_taps` | 0 | The taps in a part of a global window; 0 is all |
    | `prefetch` | 0 | How many elements ahead a forward op prefetches. For a scan that is a whole row |
    | `streaming` | false | Store past the caches |
    | `masked` | false | A run shorter than a vector takes a mask |
    | `scalable` | false | Use scalable vectors |
    | `native_max`, `native_f16`, `native_fma` | false | The target has a maximum that propagates NaN, converts f16, and fuses a multiplication with an addition faster than it divides |
    | `native_f16_max`, `native_bf16` | false | It has that maximum for f16 too, and rounds to bf16 |
  }];
  let parameters = (ins
    AttrParameter<"std::optional<Plan>", "a plan of this version">:$plan,
    AttrParameter<"std::optional<Strategy>", "the strategy of another">:$hint);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

#endif // POOLIR_DIALECT_POOL_IR_POOLBASE_TD
