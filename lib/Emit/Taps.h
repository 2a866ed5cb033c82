//===- Taps.h - Reducing the taps of windows along one axis -----*- C++ -*-===//

#ifndef POOLIR_EMIT_TAPS_H
#define POOLIR_EMIT_TAPS_H

#include "Emit/Axis.h"

namespace poolir {

/// A loop over taps whose ties come out of order should choose among this many
/// at a time, so that it does not wait for each choice.
constexpr int64_t kChoicesPerStep = 4;

/// The partials of several windows that are reduced side by side.
using Bundle = SmallVector<Partial, 4>;

/// Combines `read(i)` over `range`. Long float sums go in blocks (V6). Each
/// read gives `size` partials of `lanes`. A loop takes `step` reads at a time.
Bundle reduceRange(const Reduction &reduction, const Span &range, Lanes lanes,
                   size_t size, function_ref<Bundle(const Index &)> read,
                   Order order = Order::Any, int64_t step = 1);

/// Combines the bundles slot by slot.
Bundle combineBundles(const Reduction &reduction, ArrayRef<Bundle> bundles,
                      Order order);

/// Converts the partials' values to `type`.
Bundle convertBundle(Emitter &b, Bundle bundle, Type type);

/// Like `foldRange`, for a loop that carries a bundle.
Bundle foldBundles(Emitter &b, ArrayRef<Index> begins, ArrayRef<Index> ends,
                   const Bundle &initial,
                   function_ref<Bundle(const Index &, const Bundle &)> body);

/// Adds an i32 scalar or vector to the partials' indices.
void addToIndices(const Reduction &reduction, Bundle &bundle, Value amount);

/// The taps of `count` neighbouring windows. Building it works out where they
/// are, so build it outside the loops that use it.
class AxisTaps {
public:
  using Item = Source;
  using Reader = function_ref<Bundle(const Source &)>;

  struct Options {
    int64_t count = 1;
    /// Whether to loop over the valid taps even if there are few.
    bool loop = false;
    /// The taps that one iteration of that loop takes.
    int64_t step = 1;
    /// Whether every tap can be read as it is, padding included.
    bool interior = false;
    /// It is row-major if all axes after this one are reduced inside it.
    Order order = Order::RowMajor;
    /// Whether plane indices count from the window's start, not the input's.
    bool relative = false;
  };

  /// Windows past the axis's last give junk, from valid addresses.
  AxisTaps(const Reduction &reduction, const Axis &axis, const Index &first,
           Options options);

  /// Reduces `read(source)` over each window. The result has the `size`
  /// partials of the first window, then those of the next.
  Bundle reduce(Lanes lanes, size_t size, Reader read) const;

  int64_t count() const { return options.count; }

private:
  struct Tap {
    /// From the start of the first window.
    int64_t offset;
    /// Always a valid one.
    Index position;
    Source source;
    /// Null if the tap is valid, or stands for a valid one of its window.
    Value isValid;
  };

  /// The reduction of a run of taps, one of which lies at `offset`.
  struct Shared {
    Bundle bundle;
    int64_t offset = 0;
  };

  Tap locate(int64_t offset) const;
  Source sourceOf(const Index &position) const;
  Bundle readTap(const Index &position, const Source &source,
                 const Index &number, Reader read) const;
  void reduceShared(int64_t begin, int64_t end, ArrayRef<Tap> pending,
                    Shared shared, Reader read, Bundle &results) const;
  void rebaseIndices(Bundle &bundle, int64_t window) const;

  const Reduction &reduction;
  const Axis &axis;
  Options options;
  Index start;
  /// The taps to write out, or else the numbers of those to loop over.
  SmallVector<Tap, 0> taps;
  Span numbers;
};

/// Reduces over several axes, the first outermost. `read` gets one item of
/// each, a source or a cover, and gives `size` partials.
template <typename AxisT>
Bundle reduceAxes(ArrayRef<AxisT> axes, Lanes lanes, size_t size,
                  function_ref<Bundle(ArrayRef<typename AxisT::Item>)> read) {
  using Item = typename AxisT::Item;
  if (axes.empty())
    return read({});
  return reduceAxes(axes.drop_back(), lanes, size * axes.back().count(),
                    [&](ArrayRef<Item> outer) {
                      return axes.back().reduce(
                          lanes, size, [&](const Item &item) {
                            SmallVector<Item, 3> items(outer);
                            items.push_back(item);
                            return read(items);
                          });
                    });
}

} // namespace poolir

#endif // POOLIR_EMIT_TAPS_H
