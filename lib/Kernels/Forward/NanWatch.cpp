//===- NanWatch.cpp - Noticing NaNs on the side ---------------------------===//

#include "Kernels/Forward/NanWatch.h"
#include "Emit/Lanes.h"
#include "Emit/Loops.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace poolir {

NanWatch::NanWatch(Emitter &b, Task &task)
    : b(b), task(task), anchor(Index(0).value(b).getDefiningOp()) {}

void NanWatch::clear(Value total) {
  Type type = cast<MemRefType>(total.getType()).getElementType();
  memref::StoreOp::create(b, arith::ConstantOp::create(b, b.getZeroAttr(type)),
                          total);
}

Value NanWatch::totalFor(Type type) {
  Value &total = totals[type];
  if (!total) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(anchor);
    total = task.allocateCell(type);
    clear(total);
  }
  return total;
}

/// The values have one type, and come one after another in one block.
void NanWatch::add(ArrayRef<Value> values) {
  OpBuilder::InsertionGuard guard(b);
  Value sum;
  auto plus = [&](Value a, Value c) -> Value {
    return a ? arith::AddFOp::create(b, a, c) : c;
  };
  // Adding in pairs halves the length of the chain.
  for (size_t next = 0; next < values.size(); next += 2) {
    ArrayRef<Value> pair = values.drop_front(next).take_front(2);
    b.setInsertionPointAfterValue(pair.back());
    sum = plus(sum, llvm::accumulate(pair, Value(), plus));
  }
  // A loop would carry a total of another length than a power of two lane by
  // lane.
  if (int64_t count = Lanes::of(sum).count, piece = count & -count;
      piece > 1 && piece < count)
    sum = llvm::accumulate(split(b, sum, piece), Value(), plus);
  Value total = totalFor(sum.getType());
  memref::StoreOp::create(b, plus(memref::LoadOp::create(b, total), sum),
                          total);
}

void NanWatch::ifSeen(function_ref<void()> body) {
  llvm::MapVector<std::pair<Block *, Type>, Values> groups;
  for (Value value : std::exchange(observed, {}))
    groups[{value.getParentBlock(), value.getType()}].push_back(value);
  for (const Values &values : llvm::make_second_range(groups))
    add(values);

  Value seen = arith::ConstantOp::create(b, b.getBoolAttr(false));
  for (Value total : llvm::make_second_range(totals)) {
    Value sum = memref::LoadOp::create(b, total);
    Value found = isNan(b, sum);
    if (isa<VectorType>(found.getType()))
      found = vector::ReductionOp::create(b, vector::CombiningKind::OR, found);
    seen = either(b, seen, found);
    clear(total);
  }
  ifElse(b, seen, body);
}

} // namespace poolir
