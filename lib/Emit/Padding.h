//===- Padding.h - Padding that has values ----------------------*- C++ -*-===//
//
// With a `pad_mode`, an emitter numbers positions as if the input were padded,
// and `Axis::source` tells where to read each (G10). A winner is numbered among
// its window's taps, which keeps ties in order, and only then traced to its
// source.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_PADDING_H
#define POOLIR_EMIT_PADDING_H

#include "Emit/Axis.h"
#include "Emit/Loops.h"

namespace poolir {

SmallVector<Index, 3> positionsOf(ArrayRef<Source> sources);

/// The elements that `read` gives, or the `pad_value` if one of the `sources`
/// is a constant.
Value readOrPad(Emitter &b, const Problem &problem, ArrayRef<Source> sources,
                Lanes lanes, function_ref<Value()> read);

/// What a tap stands for, lane by lane.
struct TapSource {
  /// The i32 position in the plane.
  Value position;
  /// Whether the tap holds the `pad_value`; null if it never does.
  Value isConstant;
};

/// The source of the tap with the row-major `number`, in the windows that
/// begin at the i32 `starts`.
TapSource locateTap(Emitter &b, ArrayRef<Axis> axes, ArrayRef<Value> starts,
                    Value number);

/// The number of the first tap that repeats the i32 `position`, in the windows
/// that begin at `starts`, or -1 if none does.
Value findTap(Emitter &b, const Axis &axis, Value starts, Value position);

} // namespace poolir

#endif // POOLIR_EMIT_PADDING_H
