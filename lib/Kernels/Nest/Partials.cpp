//===- Partials.cpp - Partial reductions in scratch space -----------------===//

#include "Kernels/Nest/Partials.h"

namespace poolir {

Bundle Partials::loadPixels(Emitter &b, int64_t inner, ArrayRef<Index> offsets,
                            int64_t count) const {
  Lanes run{int64_t(llvm::bit_ceil<uint64_t>(inner * count))};
  Bundle pixels(count);
  for (auto [array, member] : {std::pair(values, &Partial::value),
                               std::pair(numbers, &Partial::number)}) {
    if (!array)
      continue;
    Values runs;
    for (const Index &offset : offsets)
      runs.push_back(poolir::load(b, run, array, offset));
    // LLVM finds no good shuffles for a transposition by itself.
    if (size_t side = run.count / inner;
        count > 1 && run.count % inner == 0 && side <= runs.size()) {
      Values rows;
      for (size_t row = 0; row < side; ++row) {
        Values pieces;
        for (size_t each = row; each < runs.size(); each += side)
          pieces.push_back(runs[each]);
        rows.push_back(concatenate(b, pieces));
      }
      transposeBlocks(b, rows, inner);
      for (auto [partial, row] : llvm::zip(pixels, rows))
        partial.*member = row;
      continue;
    }
    Value all = concatenate(b, runs);
    for (auto [number, partial] : llvm::enumerate(pixels)) {
      int64_t skipped = int64_t(number) * inner;
      partial.*member =
          shuffle(b, all, int64_t(offsets.size()) * inner, [&](int64_t lane) {
            return lane / inner * run.count + skipped + lane % inner;
          });
    }
  }
  return pixels;
}

} // namespace poolir
