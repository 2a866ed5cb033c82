//===- Transpose.h - Turning planes into vector lanes and back --*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_TRANSPOSE_H
#define POOLIR_LIB_RUNTIME_KERNELS_TRANSPOSE_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// Interleaves runs of `Run` lanes within each group of four lanes, taking the
/// group's low or high half. These are single instructions on every target.
template <size_t Run, size_t Half, typename V, size_t... I>
[[gnu::always_inline]] inline V zip(V a, V b, std::index_sequence<I...>) {
  return __builtin_shufflevector(a, b,
                                 (I / 4 * 4 + Half * 2 +
                                  (Run == 1 ? I % 4 / 2 : I % 2) +
                                  I / Run % 2 * sizeof...(I))...);
}

/// Reads a block of `Lanes` rows by 4 columns, and writes it as 4 rows.
template <int Lanes, typename From, typename To>
[[gnu::always_inline]] inline void
transposeBlock(const From *from, int64_t fromPitch, To *to, int64_t toPitch) {
  auto row = [&](int64_t i) {
    auto low = loadKeys<4>(from + i * fromPitch);
    if constexpr (Lanes == 4)
      return low;
    else
      return __builtin_shufflevector(
          low, loadKeys<4>(from + (i + 4) * fromPitch), 0, 1, 2, 3, 4, 5, 6, 7);
  };
  std::make_index_sequence<Lanes> lanes;
  auto a = row(0), b = row(1), c = row(2), d = row(3);
  auto abLow = zip<1, 0>(a, b, lanes), abHigh = zip<1, 1>(a, b, lanes);
  auto cdLow = zip<1, 0>(c, d, lanes), cdHigh = zip<1, 1>(c, d, lanes);
  store(to, zip<2, 0>(abLow, cdLow, lanes));
  store(to + toPitch, zip<2, 1>(abLow, cdLow, lanes));
  store(to + 2 * toPitch, zip<2, 0>(abHigh, cdHigh, lanes));
  store(to + 3 * toPitch, zip<2, 1>(abHigh, cdHigh, lanes));
}

/// Transposes a matrix of keys, or of floats seen as int32_t. `ByRows` says
/// whether the source or the destination is the one to visit in order.
template <int Lanes, bool ByRows, typename From>
[[gnu::noinline]] void transpose(const From *from, int64_t fromPitch,
                                 int32_t *to, int64_t toPitch, int64_t rows,
                                 int64_t columns) {
  if (rows < Lanes || columns < 4) {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        store(to + column * toPitch + row,
              loadKeys<1>(from + row * fromPitch + column));
    return;
  }
  auto block = [&](int64_t row, int64_t column) {
    row = minOf(row, rows - Lanes);
    column = minOf(column, columns - 4);
    transposeBlock<Lanes>(from + row * fromPitch + column, fromPitch,
                          to + column * toPitch + row, toPitch);
  };
  // Planes are visited in order, in pieces whose packed side stays in cache.
  constexpr int64_t kPiece = 128;
  int64_t length = ByRows ? columns : rows, planes = ByRows ? rows : columns;
  for (int64_t piece = 0; piece < length; piece += kPiece)
    for (int64_t plane = 0; plane < planes; plane += ByRows ? Lanes : 4)
      for (int64_t i = piece; i < minOf(piece + kPiece, length);
           i += ByRows ? 4 : Lanes)
        block(ByRows ? plane : i, ByRows ? i : plane);
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_TRANSPOSE_H
