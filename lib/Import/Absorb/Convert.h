//===- Convert.h - Running an importer --------------------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_CONVERT_H
#define POOLIR_IMPORT_ABSORB_CONVERT_H

#include "Import/Absorb/Pooling.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir::import {

/// An op with an attribute of this name is not converted.
constexpr llvm::StringLiteral kKeepAttrName = "pool.keep";

/// Converts each pooling under `scope` that `importer` knows, and folds nothing
/// else. With `explains`, remarks say what stays and why.
void convertAll(Operation *scope, Importer importer, bool explains);

/// The same as a pattern, whose match failures say why an op stays.
void addPattern(RewritePatternSet &patterns, Importer importer);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_CONVERT_H
