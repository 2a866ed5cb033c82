//===- Instructions.cpp - The instructions of a kernel's blocks -----------===//

#include "Schedule/Instructions.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;

namespace poolir {

static int64_t lanesOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

static int64_t laneBytes(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex()
             ? 8
             : ceilDiv<int64_t>(element.getIntOrFloatBitWidth(), 8);
}

int64_t sizeInBytes(Type type) { return lanesOf(type) * laneBytes(type); }

static bool isMask(Type type) {
  return getElementTypeOrSelf(type).isInteger(1);
}

/// The size of the lanes that a mask was made for.
static int64_t maskBytes(Value mask) {
  Operation *op = mask.getDefiningOp();
  if (isa_and_nonnull<CmpFOp, CmpIOp>(op))
    return laneBytes(op->getOperand(0).getType());
  if (isa_and_nonnull<AndIOp, OrIOp, XOrIOp>(op))
    return maskBytes(op->getOperand(0));
  return 4;
}

bool isMinOrMax(Operation *op) {
  auto select = dyn_cast<SelectOp>(op);
  Operation *test = select ? select.getCondition().getDefiningOp() : nullptr;
  return isa_and_nonnull<CmpFOp, CmpIOp>(test) &&
         llvm::all_of(test->getOperands(), [&](Value compared) {
           return llvm::is_contained(op->getOperands(), compared);
         });
}

static bool isAccess(Operation *op) {
  return isa<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
             vector::MaskedStoreOp, memref::LoadOp, memref::StoreOp,
             memref::PrefetchOp>(op);
}

static bool isRounding(Operation *op) {
  return isa<math::CeilOp, math::FloorOp, math::RoundOp, math::RoundEvenOp,
             math::TruncOp>(op);
}

/// Whether each lane of `op` is a call of the C library.
static bool callsLibrary(Operation *op) {
  if (!isa<math::MathDialect>(op->getDialect()) || isRounding(op))
    return isa<RemFOp>(op);
  return isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
         !isa<math::AbsFOp, math::ClampFOp, math::CopySignOp, math::FmaOp,
              math::RsqrtOp, math::SqrtOp>(op);
}

namespace {
/// Counts the ops of one block.
struct BlockCounter {
  void count(Operation *op);

  const Machine &machine;
  Tally tally;
  /// What the addresses so far add their constants to.
  DenseSet<uint64_t> bases;

private:
  double registers(Value value) const {
    Type type = value.getType();
    return double(machine.registersFor(
        isMask(type) ? lanesOf(type) * maskBytes(value) : sizeInBytes(type)));
  }
  void countAffine(affine::AffineApplyOp apply);
  void countAccess(Value value, Value memref, Unit vector, Unit scalar);
  void countScalar(Operation *op);
  void countVector(Operation *op);
  void countSelect(SelectOp select);
  void countCast(Operation *op);
};
} // namespace

/// An address is a register for what varies, and a constant in the instruction.
void BlockCounter::countAffine(affine::AffineApplyOp apply) {
  AffineExpr expr = apply.getAffineMap().getResult(0);
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  auto terms = double(apply.getNumOperands());
  if (expr.getKind() == AffineExprKind::FloorDiv) {
    // Rounding down takes a test of the sign and two selects.
    constexpr double kRoundingSteps = 6;
    auto divisor = cast<AffineConstantExpr>(binary.getRHS()).getValue();
    tally[Unit::Scalar] += terms + kRoundingSteps;
    tally[Unit::ScalarMultiply] += llvm::isPowerOf2_64(divisor) ? 0 : 1;
    return;
  }
  if (!llvm::all_of(apply->getUsers(), isAccess)) {
    tally[Unit::Scalar] += 1;
    return;
  }
  if (expr.getKind() == AffineExprKind::Add &&
      isa<AffineConstantExpr>(binary.getRHS()))
    expr = binary.getLHS();
  bases.insert(
      llvm::hash_combine(expr, llvm::hash_combine_range(apply.getOperands())));
}

void BlockCounter::countAccess(Value value, Value memref, Unit vector,
                               Unit scalar) {
  // A memref of one value lives in a register.
  if (cast<MemRefType>(memref.getType()).getRank() == 0)
    return;
  if (!isa<VectorType>(value.getType())) {
    tally[scalar] += 1;
    return;
  }
  // What fills no register moves in pieces whose sizes are powers of two.
  int64_t bytes = sizeInBytes(value.getType()), each = machine.vectorBits / 8;
  int pieces = llvm::popcount<uint64_t>(bytes % each);
  tally[vector] += double(int64_t(bytes / each));
  tally[vector == Unit::Load ? Unit::ShortLoad : Unit::ShortStore] += pieces;
  tally[Unit::MoveLane] += std::max(pieces - 1, 0);
}

void BlockCounter::countScalar(Operation *op) {
  if (isa<IndexCastOp, IndexCastUIOp, TruncIOp, BitcastOp>(op))
    return;
  bool byConstant = op->getNumOperands() == 2 &&
                    matchPattern(op->getOperand(1), m_Constant());
  auto isFloat = llvm::IsaPred<FloatType>;
  Unit unit =
      llvm::TypeSwitch<Operation *, Unit>(op)
          .Case<MulIOp, MulUIExtendedOp>(
              [](auto) { return Unit::ScalarMultiply; })
          .Case<DivUIOp, RemUIOp, DivSIOp, RemSIOp>([&](auto) {
            return byConstant ? Unit::ScalarMultiply : Unit::ScalarDivide;
          })
          .Case<DivFOp, math::SqrtOp>([](auto) { return Unit::Divide; })
          .Case([](vector::ExtractOp) { return Unit::MoveLane; })
          .Case([](vector::ReductionOp) { return Unit::MoveLane; })
          .Default(llvm::any_of(op->getOperandTypes(), isFloat) ||
                           llvm::any_of(op->getResultTypes(), isFloat)
                       ? Unit::ScalarFloat
                       : Unit::Scalar);
  tally[unit] += 1;
}

void BlockCounter::countSelect(SelectOp select) {
  Value condition = select.getCondition();
  double count = registers(select);
  if (isMinOrMax(select)) {
    tally[isa<FloatType>(getElementTypeOrSelf(select.getType()))
              ? Unit::FloatArithmetic
              : Unit::IntegerArithmetic] += count;
    return;
  }
  tally[Unit::Select] += count;
  if (!isa<VectorType>(condition.getType()))
    tally[Unit::Branch] += 1;
  else if (machine.hasMasks
               ? registers(condition) != count
               : maskBytes(condition) != laneBytes(select.getType()))
    tally[Unit::MaskResize] += std::max(count, registers(condition));
}

void BlockCounter::countCast(Operation *op) {
  Value from = op->getOperand(0), to = op->getResult(0);
  int64_t fromBytes = laneBytes(from.getType()),
          toBytes = laneBytes(to.getType());
  double count = std::max(registers(from), registers(to));
  if (isMask(from.getType())) {
    bool fits = !machine.hasMasks && maskBytes(from) == toBytes;
    tally[Unit::MaskResize] += fits ? 0 : count;
    return;
  }
  if (isa<SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp>(op)) {
    int64_t integerBytes = isa<SIToFPOp, UIToFPOp>(op) ? fromBytes : toBytes;
    if (integerBytes > machine.convertedBytes) {
      tally[Unit::ByLane] += double(lanesOf(to.getType()));
      return;
    }
    tally[Unit::Convert] += count;
  }
  if (fromBytes != toBytes)
    tally[fromBytes < toBytes ? Unit::Widen : Unit::Narrow] += count;
}

void BlockCounter::countVector(Operation *op) {
  Value result = op->getResult(0);
  Type type = result.getType();
  auto lanes = double(lanesOf(type));
  auto add = [&](Unit unit, double each = 1) {
    tally[unit] += each * registers(result);
  };
  if (laneBytes(type) > 8) {
    tally[Unit::ByLane] += lanes;
    return;
  }
  llvm::TypeSwitch<Operation *>(op)
      .Case<AddFOp, SubFOp, MulFOp, MaximumFOp, MinimumFOp, MaxNumFOp,
            MinNumFOp, math::FmaOp>([&](auto) { add(Unit::FloatArithmetic); })
      .Case([&](vector::ShuffleOp) { countShuffle(op, machine, tally); })
      .Case([&](SelectOp select) { countSelect(select); })
      .Case<CmpFOp, CmpIOp>([&](auto) {
        add(Unit::Compare, llvm::all_of(op->getUsers(), isMinOrMax) ? 0 : 1);
      })
      .Case<AndIOp, OrIOp, XOrIOp, NegFOp, math::AbsFOp, math::CopySignOp>(
          [&](auto) { add(isMask(type) ? Unit::MaskLogic : Unit::Logic); })
      .Case<BitcastOp, vector::BitCastOp>([](auto) {})
      .Case<ExtFOp, ExtSIOp, ExtUIOp, TruncFOp, TruncIOp, SIToFPOp, UIToFPOp,
            FPToSIOp, FPToUIOp, IndexCastOp, IndexCastUIOp>(
          [&](auto) { countCast(op); })
      .Case([&](vector::BroadcastOp) { tally[Unit::Broadcast] += 1; })
      .Case<MulIOp, MulUIExtendedOp>(
          [&](auto) { add(Unit::Multiply, laneBytes(type) == 8 ? 3 : 1); })
      .Case<DivFOp, math::SqrtOp>([&](auto) { add(Unit::Divide); })
      .Case<DivUIOp, RemUIOp, DivSIOp, RemSIOp>([&](auto) {
        APInt divisor;
        if (!matchPattern(op->getOperand(1), m_ConstantInt(&divisor)))
          tally[Unit::ScalarDivide] += lanes;
        else if (divisor.isPowerOf2())
          add(Unit::IntegerArithmetic);
        else if (laneBytes(type) == 8)
          tally[Unit::ByLane] += lanes;
        else
          add(Unit::Multiply, double(laneBytes(type)));
      })
      .Case([&](vector::FromElementsOp joined) {
        // `permute` spells one instruction as lanes that are picked one by one.
        // No instruction picks among several registers.
        if (!joined.getOperand(0).getDefiningOp<vector::ExtractOp>())
          tally[Unit::MoveLane] += lanes;
        else if (registers(joined) > 1)
          tally[Unit::ByLane] += lanes;
        else
          add(Unit::Permute);
      })
      .Case([&](vector::CreateMaskOp) { add(Unit::MaskResize); })
      .Case([&](vector::GatherOp) { tally[Unit::ByLane] += lanes; })
      .Default([&](Operation *) {
        add(isRounding(op) ? Unit::Convert : Unit::IntegerArithmetic);
      });
}

/// Whether `op` is one of the steps of a `permute`, for one lane.
static bool picksLane(Operation *op) {
  if (!isa<vector::ExtractOp, IndexCastUIOp>(op) || !op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  return isa<vector::FromElementsOp>(user) || picksLane(user);
}

void BlockCounter::count(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](affine::AffineApplyOp apply) { countAffine(apply); })
      .Case<vector::LoadOp, memref::LoadOp>([&](auto load) {
        countAccess(load, load->getOperand(0), Unit::Load, Unit::ScalarLoad);
      })
      .Case<vector::StoreOp, memref::StoreOp>([&](auto store) {
        countAccess(store->getOperand(0), store->getOperand(1), Unit::Store,
                    Unit::ScalarStore);
      })
      .Case([&](vector::MaskedLoadOp load) {
        tally[Unit::MaskedLoad] += registers(load);
      })
      .Case([&](vector::MaskedStoreOp store) {
        tally[Unit::MaskedStore] += registers(store.getValueToStore());
      })
      .Case([&](memref::PrefetchOp) { tally[Unit::Prefetch] += 1; })
      .Case<memref::AllocOp, memref::DeallocOp>(
          [&](auto) { tally[Unit::Call] += 1; })
      .Case([&](scf::IfOp) { tally[Unit::Branch] += 1; })
      .Default([&](Operation *) {
        if (op->getNumRegions() > 0 || op->getNumResults() == 0 ||
            isa<ConstantOp>(op) || picksLane(op))
          return;
        Type type = op->getResultTypes().front();
        if (callsLibrary(op))
          tally[Unit::Call] += double(lanesOf(type));
        else if (isa<VectorType>(type))
          countVector(op);
        else if (!isa<MemRefType>(type))
          countScalar(op);
      });
}

SmallVector<Tally, 0> countInstructions(const Control &control,
                                        const Machine &machine) {
  ArrayRef<Scope> scopes = control.scopes();
  std::vector<BlockCounter> counters(scopes.size(), {machine, {}, {}});
  // The depth of the innermost loop in which each value changes.
  DenseMap<Value, unsigned> depths;
  for (auto [number, scope] : llvm::enumerate(scopes)) {
    for (Value argument : scope.block->getArguments())
      depths[argument] = scope.depth;
    for (Operation &op : *scope.block) {
      unsigned depth = 0, home = number;
      for (Value operand : op.getOperands())
        depth = std::max(depth, depths.lookup(operand));
      if (op.getNumRegions() > 0 || isAccess(&op) || isa<vector::GatherOp>(op))
        depth = scope.depth;
      while (scopes[home].depth > depth)
        home = scopes[home].parent;
      counters[home].count(&op);
      for (Value result : op.getResults())
        depths[result] = depth;
    }
  }

  SmallVector<Tally, 0> tallies;
  for (auto [number, scope, counter] : llvm::enumerate(scopes, counters)) {
    Tally &tally = tallies.emplace_back(counter.tally);
    auto bases = double(counter.bases.size());
    tally[Unit::Address] += bases;
    tally[Unit::AddressSpill] +=
        std::max(bases - double(machine.addressRegisters), 0.0);
    tally[Unit::Spill] += countSpills(*scope.block, machine);
    if (!scope.isLoop())
      continue;
    tally[Unit::Iteration] += 1;
    tally[Unit::ChainStep] += countChain(*scope.block);
    tallies[scope.parent][control.hasFixedBounds(number)
                              ? Unit::LoopEntry
                              : Unit::VariableLoopEntry] += 1;
  }
  return tallies;
}

} // namespace poolir
