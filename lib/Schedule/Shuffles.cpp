//===- Shuffles.cpp - The instructions of a shuffle, by its mask ----------===//

#include "Analysis/Limits.h"
#include "Schedule/Instructions.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/SmallSet.h"

using namespace mlir;

namespace poolir {
namespace {
/// How the bytes of one register of the result come from their sources.
struct Pattern {
  /// Notes that the lane at byte `to` is that at byte `from` of `source`.
  void add(int64_t source, int64_t from, int64_t to) {
    sources.insert(source);
    keepsPlace &= from == to;
    staysInGroup &= from / kShuffleBytes == to / kShuffleBytes;
    movesGroups &= from % kShuffleBytes == to % kShuffleBytes;
    movesWords &= from % 4 == to % 4;
  }

  void count(Tally &tally) const {
    auto joins = double(std::max<size_t>(sources.size(), 1) - 1);
    if (keepsPlace)
      tally[Unit::Blend] += joins;
    else if (movesGroups)
      tally[Unit::MoveGroups] += std::max(joins, 1.0);
    else if (staysInGroup)
      tally[joins > 0 ? Unit::ShuffleTwoInGroup : Unit::ShuffleInGroup] +=
          std::max(joins, 1.0);
    else if (!movesWords)
      tally[Unit::PermuteNarrow] += joins + 1;
    else
      tally[joins > 0 ? Unit::PermuteTwo : Unit::Permute] +=
          std::max(joins, 1.0);
  }

  llvm::SmallSet<int64_t, 4> sources;
  bool keepsPlace = true, staysInGroup = true;
  bool movesGroups = true, movesWords = true;
};
} // namespace

void countShuffle(Operation *op, const Machine &machine, Tally &tally) {
  auto shuffle = cast<vector::ShuffleOp>(op);
  VectorType first = shuffle.getV1VectorType();
  int64_t lanes = first.getNumElements(), each = sizeInBytes(first) / lanes;
  int64_t bytes = machine.vectorBits / 8;
  bool hasOneSource = shuffle.getV1() == shuffle.getV2();
  for (ArrayRef<int64_t> left = shuffle.getMask(); !left.empty();) {
    ArrayRef<int64_t> mask = left.take_front(bytes / each);
    left = left.drop_front(mask.size());
    Pattern pattern;
    for (auto [lane, source] : llvm::enumerate(mask)) {
      if (source == vector::ShuffleOp::kPoisonIndex)
        continue;
      int64_t from = source % lanes * each;
      pattern.add(from / bytes * 2 + (hasOneSource ? 0 : source / lanes),
                  from % bytes, int64_t(lane) * each);
    }
    pattern.count(tally);
  }
}

} // namespace poolir
