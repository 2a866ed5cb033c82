//===- IndexTest.cpp - The algebra of Index -------------------------------===//

#include "Emit/Index.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "gtest/gtest.h"

#include <random>

using namespace poolir;

namespace {
class IndexTest : public testing::Test {
protected:
  IndexTest() : b(UnknownLoc::get(&context), &context) {
    context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                        cf::ControlFlowDialect>();
    b.setInsertionPointToEnd(&block);
  }

  /// A new variable in [low, high], which has `value` when the code is run.
  Index variable(int64_t low, int64_t high, int64_t value) {
    Value argument = block.addArgument(b.getIndexType(), b.getLoc());
    known[argument] = b.getIndexAttr(value);
    return {b, argument, low, high};
  }

  /// Runs the emitted code, by folding it.
  int64_t run(Value value) {
    if (!known.contains(value)) {
      Operation *op = value.getDefiningOp();
      SmallVector<Attribute> operands;
      for (Value operand : op->getOperands())
        operands.push_back(b.getIntegerAttr(operand.getType(), run(operand)));
      SmallVector<OpFoldResult> results;
      EXPECT_TRUE(succeeded(op->fold(operands, results)));
      OpFoldResult result = results[cast<OpResult>(value).getResultNumber()];
      auto same = dyn_cast<Value>(result);
      known[value] = same ? b.getIndexAttr(run(same)) : cast<Attribute>(result);
    }
    return cast<IntegerAttr>(known[value]).getValue().getSExtValue();
  }

  bool assertionsHold() {
    return llvm::all_of(block.getOps<cf::AssertOp>(), [&](cf::AssertOp check) {
      return run(check.getArg()) != 0;
    });
  }

  MLIRContext context;
  Block block;
  Emitter b;
  DenseMap<Value, Attribute> known;
};
} // namespace

TEST_F(IndexTest, EmitsNothingThatTheBoundsDecide) {
  Index i = variable(0, 9, 4);
  EXPECT_TRUE((i * 2 + 3 - i - i).is(3));
  EXPECT_TRUE((minOf(i * 2, 20) - i * 2).is(0));
  EXPECT_TRUE(maxOf(i - 10, 0).is(0));
  EXPECT_TRUE((floorDiv(i * 6 + 4, 3) - i * 2).is(1));
  EXPECT_TRUE(floorDiv(i, 10).is(0));
  EXPECT_TRUE(block.empty());
}

TEST_F(IndexTest, KeepsAClampThatMayMatter) {
  Index clamped = minOf(variable(0, 9, 8) * 2, 17);
  EXPECT_EQ(clamped.high(), 17);
  EXPECT_FALSE(block.getOps<arith::MinSIOp>().empty());
  EXPECT_EQ(run(clamped.value(b)), 16);
}

TEST_F(IndexTest, APinnedValueKeepsItsBoundsInASum) {
  Index a = variable(0, 100, 50), c = variable(0, 100, 47);
  EXPECT_EQ((c + (a - c).pinned(2, 5) - c).high(), 5);
  EXPECT_GT((c + (a - c).within(2, 5) - c).high(), 5);
}

TEST_F(IndexTest, BoundsSaturateInsteadOfWrapping) {
  Index huge = variable(0, Index::kUnbounded, 1);
  EXPECT_EQ((huge * 1000 + huge).high(), Index::kUnbounded);
  EXPECT_EQ((huge * huge * -3).low(), -Index::kUnbounded);
}

TEST_F(IndexTest, AFalsePromiseFailsItsAssertion) {
  b.checksPromises = true;
  Index i = variable(0, 9, 7);
  (void)(i + 1).within(2, 8);
  EXPECT_TRUE(assertionsHold());
  (void)(i + 2).within(2, 8);
  EXPECT_FALSE(assertionsHold());
}

TEST_F(IndexTest, RandomExpressionsHaveTheirValueAndStayInTheirBounds) {
  b.checksPromises = true;
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): repeatable
  auto between = [&](int64_t low, int64_t high) {
    return low + int64_t(random() % uint64_t(high - low + 1));
  };
  for (int round = 0; round < 400; ++round) {
    SmallVector<std::pair<Index, int64_t>, 0> pool;
    for (int number = 0; number < 4; ++number) {
      int64_t low = between(-9, 9), high = low + between(0, 2) * between(0, 9);
      // The ends of a range are where a wrong bound shows.
      int64_t value = std::clamp(between(low - 4, high + 4), low, high);
      pool.emplace_back(variable(low, high, value), value);
    }
    for (int step = 0; step < 12; ++step) {
      auto [a, x] = pool[between(0, int64_t(pool.size()) - 1)];
      auto [c, y] = pool[between(0, int64_t(pool.size()) - 1)];
      int64_t k = between(1, 6);
      std::pair<Index, int64_t> next = {a * -k, x * -k};
      switch (between(0, 8)) {
      case 0:
        next = {a + c, x + y};
        break;
      case 1:
        next = {a - c + k, x - y + k};
        break;
      case 2:
        if (std::abs(x) < 100 && std::abs(y) < 100)
          next = {a * c, x * y};
        break;
      case 3:
        next = {floorDiv(a, k), floorDiv(x, k)};
        break;
      case 4:
        next = {floorDiv(maxOf(a, 0), maxOf(c, 1)), maxOf(x, 0) / maxOf(y, 1)};
        break;
      case 5:
        next = {minOf(a, c), minOf(x, y)};
        break;
      case 6:
        next = {maxOf(a, c), maxOf(x, y)};
        break;
      case 7:
        next = {k % 2 ? a.within(x - k / 2, x) : a.pinned(x, x + k / 3), x};
        break;
      default:
        break;
      }
      ASSERT_EQ(run(next.first.value(b)), next.second);
      ASSERT_LE(next.first.low(), next.second);
      ASSERT_GE(next.first.high(), next.second);
      ASSERT_EQ(run(isLess(b, a, c)) != 0, x < y);
      pool.push_back(next);
    }
  }
  EXPECT_TRUE(assertionsHold());
}

TEST_F(IndexTest, AReciprocalGivesTheExactQuotient) {
  constexpr int64_t kLarge = Index::kUnbounded;
  for (int64_t by : {int64_t(1), int64_t(2), int64_t(3), int64_t(641),
                     int64_t(INT32_MAX), kLarge - 1}) {
    Index divisor = variable(1, kLarge, by).asDivisor();
    for (int64_t multiple : {by, kLarge / by * by})
      for (int64_t x : {multiple - 1, multiple, std::min(multiple + 1, kLarge)})
        EXPECT_EQ(run(floorDiv(variable(0, kLarge, x), divisor).value(b)),
                  x / by);
  }
}
