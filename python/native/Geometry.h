//===- Geometry.h - The shapes of one call ----------------------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_GEOMETRY_H
#define POOLIR_PYTHON_NATIVE_GEOMETRY_H

#include "poolir/Geometry/Window.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace poolir {

/// A negative size is one that is only known at run time.
using Sizes = llvm::SmallVector<int64_t, 6>;
/// Numbers of an array's axes.
using Axes = llvm::SmallVector<unsigned, 6>;

/// As Python writes a tuple.
std::string spellSizes(llvm::ArrayRef<int64_t> sizes);

Sizes sizesAt(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<unsigned> axes);
/// `shape` with `sizes` at its `axes`.
Sizes resized(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<unsigned> axes,
              llvm::ArrayRef<int64_t> sizes);

/// The strides, in elements, of a dense array whose axes lie in `order`, the
/// outermost first.
Sizes denseStrides(llvm::ArrayRef<int64_t> shape,
                   llvm::ArrayRef<unsigned> order);

struct Geometry {
  /// Checks the shape of the image called `name`, whose `axes` are pooled, and
  /// returns its shape after pooling. Throws std::invalid_argument.
  Sizes pooledShape(llvm::StringRef name, llvm::ArrayRef<int64_t> image,
                    llvm::ArrayRef<unsigned> axes,
                    llvm::ArrayRef<int64_t> outputSize) const;

  /// One for each pooled axis, or none if the caller gives the output's size.
  llvm::SmallVector<Window, 3> windows;
  /// Whether the op numbers the elements of a plane.
  bool limitsPlane = false;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_GEOMETRY_H
