//===- ImportNetwork.h - The first stage of a pipeline ----------*- C++ -*-===//

#ifndef POOLIR_IMPORT_IMPORTNETWORK_H
#define POOLIR_IMPORT_IMPORTNETWORK_H

#include "mlir/Pass/PassManager.h"

namespace poolir {

/// Adds the passes that turn other dialects' pooling into pool ops. With
/// `inlines`, calls are inlined first.
void addImportStage(mlir::OpPassManager &manager, bool inlines);

} // namespace poolir

#endif // POOLIR_IMPORT_IMPORTNETWORK_H
