//===- RegisterRow.cpp - A row of partials that stays in vectors ----------===//

#include "Kernels/Forward/RegisterRow.h"

namespace poolir {

SmallVector<Piece, 0> Piece::cover(const Kernel &kernel, int64_t size) {
  int64_t most = pixelsPerVector(kernel.plan.width, kernel.problem.inner);
  assert(size > 1 && most > 1 && "a piece is a vector of several pixels");
  if (size < most && !llvm::isPowerOf2_64(size)) {
    int64_t half = llvm::bit_floor<uint64_t>(size);
    return {Piece{{0, size - half}, half}};
  }
  SmallVector<Piece, 0> pieces;
  for (int64_t first = 0; first < size; first += most) {
    int64_t length =
        std::clamp<int64_t>(llvm::bit_ceil<uint64_t>(size - first), 2, most);
    pieces.push_back({{std::min(first, size - length)}, length});
  }
  return pieces;
}

std::optional<int64_t> Piece::find(int64_t column) const {
  for (auto [number, first] : llvm::enumerate(firsts))
    if (column >= first && column < first + length)
      return int64_t(number) * length + column - first;
  return std::nullopt;
}

Bundle RegisterRow::pick(ArrayRef<int64_t> columns) {
  // Each pixel's source, and its pixel there. The piece that has the most of
  // the columns that are left comes next, so that few are needed.
  SmallVector<std::pair<int64_t, int64_t>> origins(columns.size());
  SmallVector<int64_t> left(columns);
  SmallVector<Bundle> sources;
  auto countIn = [&](const Piece &piece) {
    return llvm::count_if(
        left, [&](int64_t column) { return piece.find(column).has_value(); });
  };
  int64_t pixels = int64_t(columns.size()), widest = pixels;
  while (sources.empty() || llvm::count(left, kNone) < pixels) {
    auto counts = llvm::map_to_vector(pieces, countIn);
    size_t best = llvm::max_element(counts) - counts.begin();
    const Piece &piece = pieces[best];
    for (auto [pixel, column] : llvm::enumerate(left)) {
      std::optional<int64_t> found = piece.find(column);
      if (!found)
        continue;
      // A column that a piece has twice stays in its lane if it can.
      bool stays = int64_t(pixel) < piece.pixels() &&
                   piece.column(int64_t(pixel)) == column;
      origins[pixel] = {sources.size(), stays ? pixel : *found};
      column = kNone;
    }
    if (made[best].empty())
      made[best] = make(piece);
    sources.push_back(made[best]);
    widest = std::max(widest, piece.pixels());
  }

  Emitter &b = kernel.b;
  int64_t inner = kernel.problem.inner, count = widest * inner;
  for (auto [pixel, column] : llvm::enumerate(columns))
    if (column == kNone)
      origins[pixel] = {sources.size(), pixel};
  if (llvm::is_contained(columns, kNone))
    sources.emplace_back(sources.front().size(), reduction.identity({count}));
  auto resize = [&](const Bundle &bundle, int64_t size) {
    int64_t own = Lanes::of(bundle.front().value).count;
    return own == size ? bundle
                       : shuffleBundles(b, bundle, size, [&](int64_t lane) {
                           return lane < own ? lane : kAnyLane;
                         });
  };
  for (Bundle &source : sources)
    source = resize(source, count);
  return resize(shuffleBundles(b, sources, count,
                               [&](int64_t lane) {
                                 if (lane >= pixels * inner)
                                   return kAnyLane;
                                 auto [source, pixel] = origins[lane / inner];
                                 return source * count + pixel * inner +
                                        lane % inner;
                               }),
                pixels * inner);
}

} // namespace poolir
