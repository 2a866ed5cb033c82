//===- BuildersTest.cpp - createPool and createGradient -------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace poolir;

namespace {
/// Kernel 3, stride 2 and a pad of 1 at each end.
constexpr Window kStem = {3, 2, 1, 1, 1};

class Builders : public testing::Test {
protected:
  Builders() { context.loadDialect<PoolDialect, func::FuncDialect>(); }

  /// Starts a function with one argument of `type`, and builds inside it.
  Value argument(const std::string &type) {
    module = parseSourceString<ModuleOp>(
        "func.func @f(%x: " + type + ") { return }", &context);
    auto function = cast<func::FuncOp>(module->getBody()->front());
    builder.setInsertionPointToStart(&function.front());
    return function.getArgument(0);
  }

  void TearDown() override { EXPECT_TRUE(succeeded(verify(*module))); }

  static std::string typeOf(Value value) {
    std::string text;
    llvm::raw_string_ostream(text) << value.getType();
    return text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OpBuilder builder{&context};
  Location loc = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(Builders, SizesAStaticTensor) {
  PoolSpec spec(Kind::Max, Layout::ChannelsLast, {kStem, kStem});
  PoolingOp op =
      createPool(builder, loc, spec, argument("tensor<1x112x9x64xf32>"));
  ASSERT_TRUE(isa<Pool2DOp>(op));
  EXPECT_EQ(typeOf(op->getResult(0)), "tensor<1x56x5x64xf32>");
  EXPECT_TRUE(op.getRoles().pooled.getDefiningOp<tensor::EmptyOp>());
}

TEST_F(Builders, AllocatesForABlockedMemref) {
  PoolSpec spec(Kind::Avg, Layout::Blocked, {Window{2, 2}, kStem, kStem});
  PoolingOp op =
      createPool(builder, loc, spec, argument("memref<2x3x4x6x7x8xf16>"));
  ASSERT_TRUE(isa<Pool3DOp>(op));
  EXPECT_EQ(op->getNumResults(), 0U);
  EXPECT_EQ(typeOf(op.getRoles().pooled), "memref<2x3x2x3x4x8xf16>");
  EXPECT_TRUE(op.getRoles().pooled.getDefiningOp<memref::AllocOp>());
}

TEST_F(Builders, ComputesDynamicSizesInIR) {
  Window ceil = {5, 3, 2, 1, 4, SizeRule::Ceil};
  PoolSpec spec(Kind::Min, Layout::ChannelsFirst, {ceil, ceil});
  PoolingOp op =
      createPool(builder, loc, spec, argument("tensor<?x3x?x11xf32>"));
  EXPECT_EQ(typeOf(op->getResult(0)), "tensor<?x3x?x4xf32>");
  auto empty = op.getRoles().pooled.getDefiningOp<tensor::EmptyOp>();
  EXPECT_TRUE(empty.getDynamicSize(0).getDefiningOp<tensor::DimOp>());
  auto size = empty.getDynamicSize(2).getDefiningOp<OutputSizeOp>();
  ASSERT_TRUE(size);
  EXPECT_EQ(size.getInput().getDefiningOp<tensor::DimOp>().getConstantIndex(),
            2);
  for (int64_t input = 4; input < 20; ++input)
    EXPECT_EQ(size.getWindow().outputSize(input), ceil.outputSize(input));
}

TEST_F(Builders, TakesAdaptiveSizes) {
  Value input = argument("tensor<1x?x9x4xf32>");
  Value height = tensor::DimOp::create(builder, loc, input, 1);
  PoolingOp op = createPool(builder, loc, {Kind::Avg, Layout::ChannelsLast, 2},
                            input, {}, {height, builder.getIndexAttr(7)});
  ASSERT_TRUE(isa<AdaptivePool2DOp>(op));
  EXPECT_EQ(typeOf(op->getResult(0)), "tensor<1x?x7x4xf32>");
  PoolingOp gradient = createGradient(builder, loc, op, op->getResult(0));
  ASSERT_TRUE(isa<AdaptivePool2DGradOp>(gradient));
  EXPECT_EQ(gradient->getResult(0).getType(), input.getType());
}

TEST_F(Builders, KeepsQuantization) {
  PoolSpec spec(Kind::Avg, Layout::ChannelsLast, {kStem, kStem});
  spec.divisor = {std::nullopt, 1};
  spec.quantization = {true, 200, 3, 5, 4, IntRounding::HalfEven};
  PoolSpec read =
      createPool(builder, loc, spec, argument("tensor<1x8x8x4xi8>")).getSpec();
  EXPECT_FALSE(read.divisor.taps);
  EXPECT_EQ(read.divisor.constant, 1);
  EXPECT_TRUE(read.quantization.isUnsigned);
  EXPECT_EQ(read.quantization.inputZeroPoint, 200);
  EXPECT_EQ(read.quantization.outputZeroPoint, 3);
  EXPECT_EQ(read.quantization.multiplier, 5);
  EXPECT_EQ(read.quantization.shift, 4);
  EXPECT_EQ(read.quantization.rounding, IntRounding::HalfEven);
}

TEST_F(Builders, GradientUsesTheIndexResult) {
  PoolSpec spec(Kind::Max, Layout::ChannelsLast, {kStem, kStem});
  spec.indexEncoding = IndexEncoding::Window;
  PoolingOp op = createPool(builder, loc, spec, argument("tensor<1x8x8x4xf32>"),
                            builder.getI8Type());
  EXPECT_EQ(typeOf(op->getResult(1)), "tensor<1x4x4x4xi8>");
  PoolingOp gradient = createGradient(builder, loc, op, op->getResult(0));
  ASSERT_TRUE(isa<Pool2DGradOp>(gradient));
  EXPECT_EQ(gradient.getRoles().indices, op->getResult(1));
  EXPECT_FALSE(gradient.getRoles().savedInput);
  EXPECT_EQ(gradient.getSpec().indexEncoding, IndexEncoding::Window);
}

TEST_F(Builders, GradientUsesTheIndexBuffer) {
  PoolSpec spec(Kind::Min, Layout::ChannelsFirst, {kStem, kStem, kStem});
  Value input = argument("memref<?x2x8x?x8xf32>");
  PoolingOp op = createPool(builder, loc, spec, input, builder.getI64Type());
  PoolingOp gradient = createGradient(builder, loc, op, op.getRoles().pooled);
  ASSERT_TRUE(isa<Pool3DGradOp>(gradient));
  EXPECT_EQ(gradient.getRoles().indices, op.getRoles().indices);
  EXPECT_EQ(gradient.getRoles().image.getType(), input.getType());
  EXPECT_NE(gradient.getRoles().image, input);
}

TEST_F(Builders, OnlyTheAverageGradientNeedsNoInput) {
  Value input = argument("tensor<1x8x8x4xf32>");
  for (Kind kind : {Kind::Max, Kind::Min, Kind::Avg, Kind::Lp}) {
    PoolingOp op = createPool(
        builder, loc, {kind, Layout::ChannelsLast, {kStem, kStem}}, input);
    PoolingOp gradient = createGradient(builder, loc, op, op->getResult(0));
    EXPECT_EQ(gradient.getSpec().kind, kind);
    EXPECT_EQ(gradient.getRoles().savedInput,
              kind == Kind::Avg ? Value() : input);
  }
}

TEST_F(Builders, FindsAClauseThatAConsumerDoesNotList) {
  PoolSpec spec(Kind::Max, Layout::ChannelsLast, {Window{2, 2}, Window{2, 2}});
  spec.nan = NanMode::Ignore;
  PoolingOp op =
      createPool(builder, loc, spec, argument("tensor<1x8x8x4xf32>"));
  op->setDiscardableAttr("host.note", builder.getUnitAttr());
  EXPECT_TRUE(op.hasOnlyClauses({"kernel", "strides", "nan", "divisor"}));
  EXPECT_FALSE(op.hasOnlyClauses({"kernel", "strides", "divisor"}));
}
