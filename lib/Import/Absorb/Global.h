//===- Global.h - Which reductions are global pooling -----------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_GLOBAL_H
#define POOLIR_IMPORT_ABSORB_GLOBAL_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// Joins a plain reduction with those that go on from its result, if together
/// they reduce the spatial axes of an image.
OrRefusal<Pooling> asGlobalPooling(const Pooling &reduction, Importer importer);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_GLOBAL_H
