//===- Registers.cpp - The registers strategy -----------------------------===//
//
// A short row of known length stays in vectors, and a tap of all its windows is
// one constant shuffle. For a padded maximum of 3 taps over the row a b c d:
//
//   max(a a b c,  a b c d,  b c d d)
//
// So borders, strides and adaptive windows cost nothing more. With `run = 4`,
// two steps of doubling first give each column the reduction of the 4 taps from
// it on, and a window of 13 taps is then 4 of those.
//
//===----------------------------------------------------------------------===//

#include "Analysis/KnownRow.h"
#include "Kernels/Forward/Forward.h"
#include "Kernels/Forward/Prefetch.h"
#include "Kernels/Forward/RegisterRow.h"

#include <deque>

namespace poolir {
namespace {
/// Reduces the windows of a row whose pieces `read` gives.
class RowWindows {
public:
  RowWindows(const Kernel &kernel, const Reduction &reduction,
             const KnownRow &row, ArrayRef<Piece> pieces,
             RegisterRow::Maker read);

  /// The windows at the output's columns `piece`.
  Bundle reduce(const Piece &piece);

private:
  Bundle pick(size_t level, ArrayRef<int64_t> columns);
  SmallVector<Bundle> pickOverlapping(ArrayRef<KnownRow::Taps> windows);
  SmallVector<Bundle> pickDisjoint(ArrayRef<KnownRow::Taps> windows);

  const Reduction &reduction;
  const KnownRow &row;
  int64_t run;
  /// The pieces of the row with its padding, if that has values.
  SmallVector<Piece, 0> padded;
  /// In the nth, a column has the reduction of the 2^n taps from it on.
  std::deque<RegisterRow> runs;
};
} // namespace

RowWindows::RowWindows(const Kernel &kernel, const Reduction &reduction,
                       const KnownRow &row, ArrayRef<Piece> pieces,
                       RegisterRow::Maker read)
    : reduction(reduction), row(row), run(kernel.plan.run) {
  runs.emplace_back(kernel, reduction, pieces, std::move(read));
  if (!row.sources.empty())
    pieces = padded = Piece::cover(kernel, row.input);
  for (int64_t half = 1; half < run; half *= 2) {
    auto twice = [&, half, level = runs.size() - 1](const Piece &piece) {
      SmallVector<int64_t> own, next;
      for (int64_t pixel = 0; pixel < piece.pixels(); ++pixel) {
        own.push_back(piece.column(pixel));
        int64_t ahead = own.back() + half * row.dilation;
        next.push_back(ahead < row.input ? ahead : own.back());
      }
      return combineBundles(reduction, {pick(level, own), pick(level, next)},
                            Order::RowMajor);
    };
    runs.emplace_back(kernel, reduction, pieces, twice);
  }
}

/// The runs of 2^`level` taps from `columns` on. Single taps are picked from
/// their sources, and only then numbered.
Bundle RowWindows::pick(size_t level, ArrayRef<int64_t> columns) {
  if (level > 0 || row.sources.empty())
    return runs[level].pick(columns);
  Bundle taps =
      runs.front().pick(llvm::map_to_vector(columns, [&](int64_t column) {
        return column == RegisterRow::kNone ? column : row.sources[column];
      }));
  int64_t inner = reduction.problem.inner;
  if (reduction.withIndices)
    addToIndices(reduction, taps,
                 laneConstants(reduction.b, int64_t(columns.size()) * inner,
                               [&](int64_t lane) {
                                 return columns[lane / inner] / row.dilation;
                               }));
  return taps;
}

static int64_t longestOf(ArrayRef<KnownRow::Taps> windows) {
  int64_t longest = 1;
  for (const KnownRow::Taps &taps : windows)
    longest = std::max(longest, taps.valid.size());
  return longest;
}

/// The tap at which a window would begin if it had `longest` taps. Counting
/// from there keeps the picks of cut windows in step with their neighbours'.
static int64_t alignedTap(const KnownRow::Taps &taps, int64_t longest) {
  return std::max<int64_t>(taps.valid.end - longest, 0);
}

/// Runs that cover each window in order, and stay within it.
SmallVector<Bundle>
RowWindows::pickOverlapping(ArrayRef<KnownRow::Taps> windows) {
  int64_t longest = longestOf(windows);
  SmallVector<Bundle> parts;
  for (int64_t skipped = 0; skipped < longest; skipped += run)
    parts.push_back(pick(
        runs.size() - 1,
        llvm::map_to_vector(windows, [&](const KnownRow::Taps &taps) {
          int64_t tap = std::max(std::min(alignedTap(taps, longest) + skipped,
                                          taps.valid.end - run),
                                 taps.valid.begin);
          // The result of an empty window is replaced.
          return taps.valid.size() ? taps.start + tap * row.dilation : 0;
        })));
  return parts;
}

/// Runs that hold each tap once, the longest first.
SmallVector<Bundle> RowWindows::pickDisjoint(ArrayRef<KnownRow::Taps> windows) {
  int64_t longest = longestOf(windows);
  SmallVector<KnownRow::Taps> left(windows);
  SmallVector<Bundle> parts;
  for (int64_t length = run; length > 0; length /= 2) {
    auto hasRun = [&](const KnownRow::Taps &taps) {
      return taps.valid.size() >= length;
    };
    while (llvm::any_of(left, hasRun) || (parts.empty() && length == 1)) {
      SmallVector<int64_t> columns;
      for (KnownRow::Taps &taps : left) {
        bool takes = hasRun(taps) &&
                     (run > 1 || taps.valid.begin <= alignedTap(taps, longest) +
                                                         int64_t(parts.size()));
        columns.push_back(takes ? taps.start + taps.valid.begin * row.dilation
                                : RegisterRow::kNone);
        taps.valid.begin += takes ? length : 0;
      }
      parts.push_back(pick(llvm::Log2_64(length), columns));
    }
  }
  return parts;
}

Bundle RowWindows::reduce(const Piece &piece) {
  auto windows =
      llvm::map_to_vector(llvm::seq(piece.pixels()), [&](int64_t pixel) {
        return row.windows[piece.column(pixel)];
      });
  return combineBundles(reduction,
                        reduction.isIdempotent() ? pickOverlapping(windows)
                                                 : pickDisjoint(windows),
                        Order::RowMajor);
}

/// An i32 constant with `numberOf(column)` in the lanes of each of `piece`.
static Value numberColumns(const Kernel &kernel, const Piece &piece,
                           function_ref<int64_t(int64_t)> numberOf) {
  int64_t inner = kernel.problem.inner;
  return laneConstants(kernel.b, piece.pixels() * inner, [&](int64_t lane) {
    return numberOf(piece.column(lane / inner));
  });
}

void WindowReducer::finishPiece(const Row &row, const Piece &piece,
                                const Partial &partial) const {
  Lanes lanes = kernel.pixelLanes(piece.length);
  for (auto [number, first] : llvm::enumerate(piece.firsts)) {
    int64_t skipped = int64_t(number) * lanes.count;
    finish(row, PixelGroup(kernel, first, piece.length), 0, lanes,
           shuffleBundles(b, Bundle{partial}, lanes.count, [&](int64_t lane) {
             return skipped + lane;
           }).front());
  }
}

void WindowReducer::reduceInRegisters(ArrayRef<Row> rows) const {
  std::optional<KnownRow> known =
      KnownRow::of(kernel.problem, kernel.plan.width);
  assert(known && "the row is short, and its length static");
  const KnownRow &row = *known;
  int64_t size = kernel.problem.input.back();
  SmallVector<Piece, 0> inputs = Piece::cover(kernel, size),
                        outputs =
                            Piece::cover(kernel, int64_t(row.windows.size()));
  if (llvm::is_contained(row.sources, size))
    inputs.push_back({{size}, inputs.front().pixels(), /*isConstant=*/true});
  auto finishAll = [&](ArrayRef<Piece> pieces, const Bundle &results) {
    for (auto [slot, piece] : llvm::enumerate(pieces)) {
      prefetchInput(kernel, outer, firstRow, rows.size(), piece.firsts.front(),
                    piece.pixels());
      for (size_t number = rows.size(); number-- > 0;)
        finishPiece(rows[number], piece,
                    results[number * pieces.size() + slot]);
    }
  };
  // Reducing the leading axes first leaves fewer rows to shuffle.
  if (!reduction.withIndices) {
    RowWindows windows(kernel, reduction, row, inputs, [&](const Piece &piece) {
      return reduceLeading(
          kernel.pixelLanes(piece.pixels()), 1,
          [&](ArrayRef<Source> at) { return readPiece(at, piece); });
    });
    for (const Piece &piece : outputs)
      finishAll(piece, windows.reduce(piece));
    return;
  }

  // Ties are cheaper in row-major order. Until a window is complete, an index
  // counts from the row's start.
  int64_t unit = kernel.problem.numbersTaps() ? row.dilation : 1;
  auto reduceSome = [&](ArrayRef<Piece> pieces) {
    Bundle results = reduceLeading(
        kernel.pixelLanes(pieces.front().pixels()), pieces.size(),
        [&](ArrayRef<Source> at) {
          RowWindows windows(
              kernel, reduction, row, inputs, [&](const Piece &piece) {
                Bundle taps = readPiece(at, piece);
                if (row.sources.empty())
                  addToIndices(
                      reduction, taps,
                      numberColumns(kernel, piece, [&](int64_t column) {
                        return column / unit;
                      }));
                return taps;
              });
          Bundle reduced;
          for (const Piece &piece : pieces)
            reduced.append(windows.reduce(piece));
          return reduced;
        });
    for (auto [slot, partial] : llvm::enumerate(results))
      partial.number = apply<arith::SubIOp>(
          b, partial.number,
          numberColumns(kernel, pieces[slot % pieces.size()],
                        [&](int64_t column) {
                          return floorDiv(row.windows[column].start, unit);
                        }));
    finishAll(pieces, results);
  };
  // The last piece may be narrower, and a bundle has one width.
  for (ArrayRef<Piece> left = outputs; !left.empty();) {
    ArrayRef<Piece> some =
        left.take_front(kernel.plan.unroll).take_while([&](const Piece &piece) {
          return piece.pixels() == left.front().pixels();
        });
    reduceSome(some);
    left = left.drop_front(some.size());
  }
}

} // namespace poolir
