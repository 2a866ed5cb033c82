//===- Lanes.cpp - Elementwise code on scalars and vectors alike ----------===//

#include "Emit/Lanes.h"
#include "Analysis/Limits.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

Lanes Lanes::of(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? Lanes{vector.getDimSize(0), vector.isScalable()} : Lanes{};
}

Type Lanes::type(Type element) const {
  return isScalar() ? element : VectorType::get(count, element, scalable);
}

Lanes Lanes::masked(Emitter &b, const Index &used) const {
  assert(!isScalar() && !mask && "a mask belongs to a whole vector");
  return {count, scalable,
          vector::CreateMaskOp::create(b, cast<VectorType>(type(b.getI1Type())),
                                       ValueRange(used.value(b)))};
}

Value constant(Emitter &b, Lanes lanes, TypedAttr element) {
  if (lanes.isScalar())
    return arith::ConstantOp::create(b, element);
  auto type = cast<ShapedType>(lanes.type(element.getType()));
  return arith::ConstantOp::create(b, DenseElementsAttr::get(type, element));
}

Value integerLike(Emitter &b, Value like, int64_t value) {
  Type type = getElementTypeOrSelf(like);
  APInt bits = APInt(64, value, true).sextOrTrunc(type.getIntOrFloatBitWidth());
  return constant(b, Lanes::of(like), b.getIntegerAttr(type, bits));
}

Value floatLike(Emitter &b, Value like, double value) {
  return constant(b, Lanes::of(like),
                  b.getFloatAttr(getElementTypeOrSelf(like), value));
}

Value splat(Emitter &b, Lanes lanes, Value value) {
  if (lanes.isScalar() || isa<VectorType>(value.getType()))
    return value;
  return b.createOrFold<vector::BroadcastOp>(lanes.type(value.getType()),
                                             value);
}

Value laneNumbers(Emitter &b, Lanes lanes) {
  if (!lanes.scalable)
    return laneConstants(b, lanes.count, [](int64_t lane) { return lane; });
  return arith::IndexCastOp::create(
      b, lanes.type(b.getI32Type()),
      vector::StepOp::create(b, lanes.type(b.getIndexType())));
}

Value laneConstants(Emitter &b, int64_t count,
                    function_ref<int64_t(int64_t)> valueOf) {
  SmallVector<int32_t> values;
  for (int64_t lane = 0; lane < count; ++lane)
    values.push_back(static_cast<int32_t>(valueOf(lane)));
  if (count == 1)
    return arith::ConstantOp::create(b, b.getI32IntegerAttr(values[0]));
  return arith::ConstantOp::create(b, b.getI32VectorAttr(values));
}

Value bitcast(Emitter &b, Value value, Type element) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  return b.createOrFold<arith::BitcastOp>(typeLike(value, element), value);
}

Value bitsOf(Emitter &b, Value value) {
  return bitcast(
      b, value,
      b.getIntegerType(getElementTypeOrSelf(value).getIntOrFloatBitWidth()));
}

Value convert(Emitter &b, Value value, Type element) {
  Type from = getElementTypeOrSelf(value), to = typeLike(value, element);
  if (from == element)
    return value;
  bool widens = element.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) != isa<FloatType>(element))
    return isa<FloatType>(from) ? b.createOrFold<arith::FPToSIOp>(to, value)
                                : b.createOrFold<arith::SIToFPOp>(to, value);
  if (isa<FloatType>(from))
    return widens ? b.createOrFold<arith::ExtFOp>(to, value)
                  : b.createOrFold<arith::TruncFOp>(to, value);
  return widens ? b.createOrFold<arith::ExtSIOp>(to, value)
                : b.createOrFold<arith::TruncIOp>(to, value);
}

Value compare(Emitter &b, arith::CmpIPredicate predicate, Value a, Value c) {
  return b.createOrFold<arith::CmpIOp>(predicate, a, splat(b, Lanes::of(a), c));
}

Value compare(Emitter &b, arith::CmpFPredicate predicate, Value a, Value c) {
  return arith::CmpFOp::create(b, predicate, a, c);
}

Value isLess(Emitter &b, Value value, int64_t bound) {
  return compare(b, arith::CmpIPredicate::slt, value,
                 integerLike(b, value, bound));
}

Value isNan(Emitter &b, Value value) {
  return compare(b, arith::CmpFPredicate::UNO, value, value);
}

Value select(Emitter &b, Value condition, Value yes, Value no) {
  return b.createOrFold<arith::SelectOp>(condition, yes, no);
}

Value blend(Emitter &b, Value condition, Value yes, Value no) {
  if (matchPattern(condition, m_Constant()))
    return select(b, condition, yes, no);
  Value yesBits = bitsOf(b, yes), noBits = bitsOf(b, no);
  Value mask = convert(b, condition, getElementTypeOrSelf(yesBits));
  Value kept = apply<arith::AndIOp>(b, yesBits, mask);
  Value other =
      apply<arith::AndIOp>(b, apply<arith::XOrIOp>(b, mask, -1), noBits);
  return bitcast(b, apply<arith::OrIOp>(b, kept, other),
                 getElementTypeOrSelf(yes));
}

Value limit(Emitter &b, arith::CmpFPredicate predicate, Value value,
            double bound) {
  Value edge = floatLike(b, value, bound);
  return select(b, compare(b, predicate, value, edge), value, edge);
}

Value either(Emitter &b, Value a, Value c) {
  if (!a || !c)
    return a ? a : c;
  return apply<arith::OrIOp>(b, a, c);
}

Value both(Emitter &b, Value a, Value c) {
  if (!a || !c)
    return a ? a : c;
  return apply<arith::AndIOp>(b, a, c);
}

Value shuffle(Emitter &b, ArrayRef<Value> pieces, int64_t count,
              function_ref<int64_t(int64_t)> source) {
  int64_t size = Lanes::of(pieces[0]).count;
  if (count == 1) {
    Value piece = pieces[source(0) / size];
    return size == 1 ? piece
                     : vector::ExtractOp::create(b, piece, source(0) % size);
  }
  SmallVector<int64_t> sources = llvm::map_to_vector(llvm::seq(count), source);
  if (count == size && llvm::equal(sources, llvm::seq(count)))
    return pieces[0];
  auto pick = [&](Value first, Value second, int64_t from,
                  int64_t to) -> Value {
    // Lanes from pieces before `from` are already in place in `first`.
    SmallVector<int64_t> mask;
    for (auto [lane, each] : llvm::enumerate(sources)) {
      if (each == kAnyLane || each >= to * size)
        mask.push_back(vector::ShuffleOp::kPoisonIndex);
      else if (each < from * size)
        mask.push_back(static_cast<int64_t>(lane));
      else
        mask.push_back(from == 0 ? each : each - (from - 1) * size);
    }
    return vector::ShuffleOp::create(b, first, second, mask);
  };
  assert((pieces.size() <= 2 || count == size) && "a chain keeps one size");
  Value result = pick(pieces[0], pieces[pieces.size() > 1 ? 1 : 0], 0, 2);
  for (int64_t next = 2; next < static_cast<int64_t>(pieces.size()); ++next)
    result = pick(result, pieces[next], next, next + 1);
  return result;
}

Value permute(Emitter &b, Value vector, Value sources) {
  // LLVM sees the permute only if all numbers come from one vector, which it
  // would otherwise trace back to the halves that they were converted in.
  sources = apply<arith::MinUIOp>(b, sources, Lanes::of(vector).count - 1);
  SmallVector<Value> picked;
  for (int64_t lane = 0; lane < Lanes::of(sources).count; ++lane) {
    Value source = arith::IndexCastUIOp::create(
        b, b.getIndexType(), vector::ExtractOp::create(b, sources, lane));
    picked.push_back(
        vector::ExtractOp::create(b, vector, OpFoldResult(source)));
  }
  return vector::FromElementsOp::create(b, vector.getType(), picked);
}

SmallVector<Value> split(Emitter &b, Value whole, int64_t count) {
  int64_t size = Lanes::of(whole).count;
  if (size == count)
    return {whole};
  SmallVector<Value> pieces;
  for (int64_t first = 0; first < size; first += count)
    pieces.push_back(
        shuffle(b, whole, count, [&](int64_t lane) { return first + lane; }));
  return pieces;
}

Value concatenate(Emitter &b, ArrayRef<Value> pieces) {
  if (pieces.size() == 1)
    return pieces.front();
  if (Type type = pieces.front().getType(); !isa<VectorType>(type))
    return vector::FromElementsOp::create(
        b, VectorType::get(int64_t(pieces.size()), type), pieces);
  if (!llvm::isPowerOf2_64(pieces.size())) {
    SmallVector<Value> padded(pieces);
    padded.resize(llvm::bit_ceil(pieces.size()), pieces.back());
    return shuffle(b, concatenate(b, padded),
                   int64_t(pieces.size()) * Lanes::of(pieces[0]).count,
                   [](int64_t lane) { return lane; });
  }
  Value low = concatenate(b, pieces.take_front(pieces.size() / 2));
  Value high = concatenate(b, pieces.drop_front(pieces.size() / 2));
  return vector::ShuffleOp::create(
      b, low, high, llvm::to_vector(llvm::seq(2 * Lanes::of(low).count)));
}

void transposeBlocks(Emitter &b, SmallVectorImpl<Value> &vectors,
                     int64_t unit) {
  int64_t lanes = Lanes::of(vectors.front()).count,
          side = int64_t(vectors.size());
  // Interleaving the first half of the vectors with the second, log2(side)
  // times, is a transposition. Within a block that is what x86 and NEON do in
  // one step.
  for (int64_t stage = 1; stage < side; stage *= 2) {
    SmallVector<Value> next;
    for (int64_t number = 0; number < side; ++number) {
      int64_t pair = number / 2, from = number % 2 * side / 2;
      next.push_back(shuffle(
          b, {vectors[pair], vectors[pair + side / 2]}, lanes,
          [&](int64_t lane) {
            int64_t entry = lane / unit;
            return entry % 2 * lanes +
                   (entry / side * side + from + entry % side / 2) * unit +
                   lane % unit;
          }));
    }
    vectors = next;
  }
}

Value load(Emitter &b, Lanes lanes, Value memref, const Index &offset) {
  Value index = offset.value(b);
  if (lanes.isScalar())
    return memref::LoadOp::create(b, memref, index);
  Type element = getElementTypeOrSelf(memref);
  auto type = cast<VectorType>(lanes.type(element));
  if (!lanes.mask)
    return vector::LoadOp::create(b, type, memref, index);
  return vector::MaskedLoadOp::create(
      b, type, memref, index, lanes.mask,
      constant(b, lanes, b.getZeroAttr(element)));
}

void store(Emitter &b, Lanes lanes, Value value, Value memref,
           const Index &offset) {
  Value index = offset.value(b);
  if (lanes.isScalar())
    memref::StoreOp::create(b, value, memref, index);
  else if (lanes.mask)
    vector::MaskedStoreOp::create(b, memref, index, lanes.mask, value);
  else
    vector::StoreOp::create(b, value, memref, index);
}

Value gather(Emitter &b, Lanes lanes, Value memref, const Index &offset,
             Value offsets) {
  assert(!lanes.isScalar() && "one lane is a plain load");
  Type element = getElementTypeOrSelf(memref);
  return vector::GatherOp::create(
      b, cast<VectorType>(lanes.type(element)), memref, offset.value(b),
      offsets,
      lanes.mask ? lanes.mask : constant(b, lanes, b.getBoolAttr(true)),
      constant(b, lanes, b.getZeroAttr(element)));
}

void storeStreaming(Emitter &b, Lanes lanes, Value value, Value memref,
                    const Index &offset) {
  int64_t bytes = getElementTypeOrSelf(value).getIntOrFloatBitWidth() / 8;
  if (lanes.mask || !llvm::isPowerOf2_64(lanes.count) ||
      lanes.count * bytes < kStreamedBytes)
    return store(b, lanes, value, memref, offset);
  Index base(b, memref::ExtractAlignedPointerAsIndexOp::create(b, memref));
  Value address = (base + offset * bytes).value(b, b.getI64Type());
  Value isAligned =
      compare(b, arith::CmpIPredicate::eq,
              apply<arith::AndIOp>(b, address, kStreamedBytes - 1),
              integerLike(b, address, 0));
  scf::IfOp::create(
      b, isAligned,
      [&](OpBuilder &, Location) {
        vector::StoreOp::create(b, value, memref, offset.value(b),
                                /*nontemporal=*/true,
                                llvm::MaybeAlign(kStreamedBytes));
        scf::YieldOp::create(b);
      },
      [&](OpBuilder &, Location) {
        store(b, lanes, value, memref, offset);
        scf::YieldOp::create(b);
      });
}

} // namespace poolir
