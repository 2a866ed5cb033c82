//===- RegisterRow.h - A row of partials that stays in vectors --*- C++ -*-===//

#ifndef POOLIR_KERNELS_FORWARD_REGISTERROW_H
#define POOLIR_KERNELS_FORWARD_REGISTERROW_H

#include "Kernels/Nest/Pixels.h"

namespace poolir {

/// The pixels of a row that one vector holds: one run of them, or two that
/// overlap. In 8 lanes, a row of 7 is the columns 0 1 2 3 and 3 4 5 6, so it is
/// read and written with no mask and nothing beyond it.
struct Piece {
  /// Covers a row of `size` pixels.
  static SmallVector<Piece, 0> cover(const Kernel &kernel, int64_t size);

  int64_t pixels() const { return int64_t(firsts.size()) * length; }
  int64_t column(int64_t pixel) const {
    return firsts[pixel / length] + pixel % length;
  }
  /// The pixel that is `column`, if one is.
  std::optional<int64_t> find(int64_t column) const;

  /// The first column of each run, and the length of all.
  SmallVector<int64_t, 2> firsts;
  int64_t length;
  /// Whether it holds the `pad_value`, and no columns of the input.
  bool isConstant = false;
};

/// A bundle for each piece of a row. Each is emitted when it is first needed,
/// so that few are live at a time.
class RegisterRow {
public:
  using Maker = std::function<Bundle(const Piece &)>;
  /// A column that reads as the identity.
  static constexpr int64_t kNone = -1;

  RegisterRow(const Kernel &kernel, const Reduction &reduction,
              ArrayRef<Piece> pieces, Maker make)
      : kernel(kernel), reduction(reduction), pieces(pieces),
        make(std::move(make)), made(pieces.size()) {}

  /// A bundle whose pixels are those at `columns`.
  Bundle pick(ArrayRef<int64_t> columns);

private:
  const Kernel &kernel;
  const Reduction &reduction;
  ArrayRef<Piece> pieces;
  Maker make;
  SmallVector<Bundle, 0> made;
};

} // namespace poolir

#endif // POOLIR_KERNELS_FORWARD_REGISTERROW_H
