//===- WorkTest.cpp - The count, on kernels that can be counted by hand ---===//

#include "Schedule/Footprint.h"
#include "Schedule/Trial.h"
#include "mlir/Parser/Parser.h"
#include "poolir/Passes.h"
#include "poolir/Pipelines.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace poolir;

namespace {
/// The machine has 16 registers of 32 bytes, and caches of 32 KB and 512 KB.
class WorkTest : public testing::Test {
protected:
  WorkTest() {
    DialectRegistry registry;
    registerPipelineDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
  }

  func::FuncOp parse(const std::string &arguments, const std::string &body) {
    module = parseSourceString<ModuleOp>(
        "func.func @f(" + arguments + ") {\n" + body + "\nreturn }", &context);
    return cast<func::FuncOp>(module->getBody()->front());
  }

  /// Counts `body`, in which %x is an array of `size` floats.
  Tally count(const std::string &body, int64_t size = 1024) {
    WorkCounter counter(parse("%x: memref<?xf32>", body).front(), machine);
    return counter.count({{size}}, /*samples=*/1024).total();
  }

  /// Counts the one pooling in `body` under `plan`.
  Tally countPlan(const std::string &arguments, const std::string &body,
                  const Plan &plan, const CallSizes &sizes) {
    Trial trial(cast<PoolingOp>(parse(arguments, body).front().front()));
    return trial.count(plan, machine, sizes, /*mostOps=*/1000).front().total();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Machine machine = Machine::of(cantFail(Target::get("x86-64-v3")));
};
} // namespace

TEST_F(WorkTest, MultipliesABlockByItsLoopsAndRegisters) {
  Tally work = count(R"(
    affine.for %i = 0 to 3 {
      affine.for %j = 0 to 5 {
        %at = affine.apply affine_map<(i, j) -> (i * 80 + j * 16)>(%i, %j)
        %v = vector.load %x[%at] : memref<?xf32>, vector<16xf32>
        %w = arith.addf %v, %v : vector<16xf32>
        vector.store %w, %x[%at] : memref<?xf32>, vector<16xf32>
      }
    })");
  EXPECT_EQ(work[Unit::Load], 3 * 5 * 2);
  EXPECT_EQ(work[Unit::FloatArithmetic], 3 * 5 * 2);
  EXPECT_EQ(work[Unit::Store], 3 * 5 * 2);
  EXPECT_EQ(work[Unit::Iteration], 3 + 3 * 5);
  EXPECT_EQ(work[Unit::LoopEntry], 1 + 3);
  EXPECT_EQ(work[Unit::SplitLoad], 0);
}

TEST_F(WorkTest, CountsLibraryCallsAlikeForScalarsAndVectors) {
  Tally work = count(R"(
    affine.for %i = 0 to 3 {
      %s = memref.load %x[%i] : memref<?xf32>
      %v = vector.load %x[%i] : memref<?xf32>, vector<8xf32>
      %0 = math.sin %s : f32
      %1 = math.sin %v : vector<8xf32>
      %2 = math.roundeven %s : f32
      %3 = math.roundeven %v : vector<8xf32>
    })");
  EXPECT_EQ(work[Unit::Call], 3 * (1 + 8));
  EXPECT_EQ(work[Unit::Convert], 3);
}

TEST_F(WorkTest, CountsAnInvariantOpWhereLLVMHoistsIt) {
  Tally work = count(R"(
    affine.for %i = 0 to 3 {
      %s = memref.load %x[%i] : memref<?xf32>
      affine.for %j = 0 to 5 {
        %v = vector.broadcast %s : f32 to vector<8xf32>
        vector.store %v, %x[%j] : memref<?xf32>, vector<8xf32>
      }
    })");
  EXPECT_EQ(work[Unit::Broadcast], 3);
  EXPECT_EQ(work[Unit::Store], 3 * 5);
}

TEST_F(WorkTest, FollowsBoundsAndBranchesOnIndicesButNotOnData) {
  Tally work = count(R"(
    %zero = arith.constant 0 : index
    %n = memref.dim %x, %zero : memref<?xf32>
    affine.for %i = 0 to %n {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        memref.prefetch %x[%j], read, locality<3>, data : memref<?xf32>
      }
      %rest = affine.apply affine_map<(i) -> (i mod 3)>(%i)
      %isThird = arith.cmpi eq, %rest, %zero : index
      scf.if %isThird {
        %s = memref.load %x[%i] : memref<?xf32>
        %isNan = arith.cmpf uno, %s, %s : f32
        scf.if %isNan {
          memref.store %s, %x[%i] : memref<?xf32>
        }
      }
    })",
                     /*size=*/10);
  EXPECT_EQ(work[Unit::Prefetch], 45);
  EXPECT_EQ(work[Unit::ScalarLoad], 4);
  EXPECT_EQ(work[Unit::ScalarStore], 0);
}

TEST_F(WorkTest, SamplesALongLoopWithoutFollowingItsPeriod) {
  Tally work = count(R"(
    %zero = arith.constant 0 : index
    affine.for %i = 0 to 4088002 {
      %rest = affine.apply affine_map<(i) -> (i mod 4)>(%i)
      %isFourth = arith.cmpi eq, %rest, %zero : index
      scf.if %isFourth {
        %s = memref.load %x[%zero] : memref<?xf32>
      }
    })");
  EXPECT_NEAR(work[Unit::ScalarLoad], 1022000, 50000);
}

TEST_F(WorkTest, FindsTheLoadsThatCrossACacheLine) {
  // Of the 16 floats of a line, the last 7 start a vector that leaves it.
  Tally work = count(R"(
    affine.for %i = 0 to 32 {
      %v = vector.load %x[%i] : memref<?xf32>, vector<8xf32>
    })");
  EXPECT_EQ(work[Unit::SplitLoad], 2 * 7);
}

TEST_F(WorkTest, ClassesShufflesByTheirMasks) {
  Tally work = count(R"(
    %zero = arith.constant 0 : index
    %a = vector.load %x[%zero] : memref<?xf32>, vector<8xf32>
    %b = arith.addf %a, %a : vector<8xf32>
    %0 = vector.shuffle %a, %b [0, 1, 2, 3] : vector<8xf32>, vector<8xf32>
    %1 = vector.shuffle %a, %b [0, 9, 2, 11, 4, 5, 6, 7] : vector<8xf32>, vector<8xf32>
    %2 = vector.shuffle %a, %b [1, 0, 3, 2, 5, 4, 7, 6] : vector<8xf32>, vector<8xf32>
    %3 = vector.shuffle %a, %b [4, 5, 6, 7, 8, 9, 10, 11] : vector<8xf32>, vector<8xf32>
    %4 = vector.shuffle %a, %b [0, 2, 4, 6, 8, 10, 12, 14] : vector<8xf32>, vector<8xf32>
  )");
  for (Unit unit :
       {Unit::Blend, Unit::ShuffleInGroup, Unit::MoveGroups, Unit::PermuteTwo})
    EXPECT_EQ(work[unit], 1) << nameOf(unit).str();
  EXPECT_EQ(work[Unit::Permute], 0);
}

TEST_F(WorkTest, MeasuresTheChainBetweenIterations) {
  // Two additions of two cycles each wait for the last iteration's. A loop
  // of 14 iterations is so short that half of that is hidden.
  Tally work = count(R"(
    %none = arith.constant dense<0.0> : vector<8xf32>
    %all = affine.for %i = 0 to 14 iter_args(%sum = %none) -> vector<8xf32> {
      %v = vector.load %x[%i] : memref<?xf32>, vector<8xf32>
      %square = arith.mulf %v, %v : vector<8xf32>
      %a = arith.addf %sum, %v : vector<8xf32>
      %b = arith.addf %a, %square : vector<8xf32>
      affine.yield %b : vector<8xf32>
    })");
  EXPECT_DOUBLE_EQ(work[Unit::ChainStep], 14 * 4 / 2.0);
}

TEST_F(WorkTest, FetchesAgainOnlyWhatACacheCannotHold) {
  // Three passes over 128 KB, which the second cache holds and the first not.
  Tally work = count(R"(
    affine.for %pass = 0 to 3 {
      affine.for %i = 0 to 4096 {
        %at = affine.apply affine_map<(i) -> (i * 8)>(%i)
        %v = vector.load %x[%at] : memref<?xf32>, vector<8xf32>
      }
    })",
                     /*size=*/32768);
  EXPECT_EQ(work[Unit::FirstRead], 3 * 2048);
  EXPECT_EQ(work[Unit::SecondRead], 0);
}

TEST(Footprint, CountsOverlappingAccessesOnce) {
  // Three rows of 4,096 bytes under a loop over 10 rows, 256 bytes of each.
  Footprint touched =
      footprintOf({0, 4096, 8192}, 32, {{/*stride=*/32, 8}, {4096, 10}});
  EXPECT_DOUBLE_EQ(touched.bytes, 12 * 256);
  EXPECT_DOUBLE_EQ(touched.runs, 12);
}

TEST_F(WorkTest, CountsAPoolingOnTensorsAtTheSizesOfACall) {
  // 3 x 5 windows of two vectors, each with four taps and three additions.
  Tally work = countPlan(
      "%x: tensor<1x?x?x16xf32>, %y: tensor<1x?x?x16xf32>",
      R"(%0 = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
           divisor = 1 ins(%x : tensor<1x?x?x16xf32>)
           outs(%y : tensor<1x?x?x16xf32>) -> tensor<1x?x?x16xf32>)",
      {Strategy::Direct, LaneAxis::Channels, /*width=*/8},
      {{1, 6, 10, 16}, {1, 3, 5, 16}});
  EXPECT_EQ(work[Unit::Load], 15 * 2 * 4);
  EXPECT_EQ(work[Unit::FloatArithmetic], 15 * 2 * 3);
  EXPECT_EQ(work[Unit::Store], 15 * 2);
}
