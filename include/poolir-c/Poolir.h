//===- Poolir.h - poolir for users of MLIR's C API ----------------*- C -*-===//

#ifndef POOLIR_C_POOLIR_H
#define POOLIR_C_POOLIR_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// mlirGetDialectHandle__pool__(): the dialect with its external models.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Pool, pool);

/// Registers the pool dialect, and the upstream dialects and models that the
/// pipeline uses.
MLIR_CAPI_EXPORTED void poolirRegisterDialects(MlirDialectRegistry registry);

/// Makes the passes and the pipeline known to mlirParsePassPipeline. Calling
/// it again does nothing.
MLIR_CAPI_EXPORTED void poolirRegisterPasses(void);

/// Adds `--pool-to-llvm-pipeline` to a manager of modules. If `options`, such
/// as "target=aarch64", cannot be read, `onError` gets the reason.
MLIR_CAPI_EXPORTED MlirLogicalResult
poolirAddPoolToLLVMPipeline(MlirOpPassManager manager, MlirStringRef options,
                            MlirStringCallback onError, void *userData);

/// Compiles `module` as pool-compile does, with pipeline `options`, and with
/// `prefix` before the exported names. One call of `onObject` gets the whole
/// object, or else `onError` gets the reason. `module` stays as it is. This
/// function is in the library poolir::CAPICompiler.
MLIR_CAPI_EXPORTED MlirLogicalResult poolirCompileToObject(
    MlirModule module, MlirStringRef options, MlirStringRef prefix,
    MlirStringCallback onObject, MlirStringCallback onError, void *userData);

#ifdef __cplusplus
}
#endif

#endif // POOLIR_C_POOLIR_H
