//===- Global.h - Which reductions are global pooling -----------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_GLOBAL_H
#define POOLIR_IMPORT_ABSORB_GLOBAL_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

constexpr llvm::StringLiteral kNoImage =
    "the reduced dimensions are not an image's spatial axes";

/// Whether the reduced dimensions of a tensor are two or three neighbours, with
/// batches and channels besides. Where a layer norm or a softmax has such a
/// shape too, `isNormalization` decides.
bool reducesImage(ArrayRef<int64_t> shape, ArrayRef<bool> isReduced,
                  function_ref<bool()> isNormalization);

/// Joins a plain reduction with those that go on from its result, if together
/// they reduce the spatial axes of an image.
OrRefusal<Pooling> asGlobalPooling(const Pooling &reduction, Importer importer);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_GLOBAL_H
