//===- Plugin.cpp - The dialect and the passes for stock mlir-opt ---------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "poolir/Pipelines.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "poolir", POOLIR_VERSION,
          [](mlir::DialectRegistry *registry) {
            poolir::registerPoolDialect(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "poolir", POOLIR_VERSION,
          poolir::registerPasses};
}
