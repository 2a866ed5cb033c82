//===- Convert.h - Running an importer --------------------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_CONVERT_H
#define POOLIR_IMPORT_ABSORB_CONVERT_H

#include "Import/Absorb/Absorb.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir::import {

/// An op with an attribute of this name is neither converted nor fused.
constexpr llvm::StringLiteral kKeepAttrName = "pool.keep";
/// A pool op with an attribute of this name gets no prologue.
constexpr llvm::StringLiteral kKeepInputAttrName = "pool.keep_input";

/// A remark that starts so goes on with the reason why an op stays.
constexpr llvm::StringLiteral kRefusalPrefix = "not converted to pool: ";

/// Replaces an op by a pool op, or else changes nothing and says why.
using Converter = std::function<std::optional<Refusal>(
    Operation *op, RewriterBase &rewriter, Remarks &remarks)>;

/// Converts what `importer` describes, with the ops around it.
Converter convertBy(Importer importer);

/// Converts each pooling under `scope` that `converter` knows, and folds
/// nothing else. With `explains`, remarks say what stays and why.
void convertAll(Operation *scope, const Converter &converter, bool explains);

/// The same as a pattern, whose match failures say why an op stays.
void addPattern(RewritePatternSet &patterns, const Converter &converter);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_CONVERT_H
