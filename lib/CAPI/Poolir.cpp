//===- Poolir.cpp - The C API ---------------------------------------------===//

#include "poolir-c/Poolir.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Utils.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Pipelines.h"

using namespace poolir;

MlirDialectHandle mlirGetDialectHandle__pool__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        registerPoolDialect(*unwrap(registry));
      },
      [](MlirContext context) {
        mlir::DialectRegistry registry;
        registerPoolDialect(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<PoolDialect>());
      },
      [] { return wrap(llvm::StringRef(PoolDialect::getDialectNamespace())); }};
  return {&hooks};
}

void poolirRegisterDialects(MlirDialectRegistry registry) {
  registerPipelineDialects(*unwrap(registry));
}

void poolirRegisterPasses() { registerPasses(); }

MlirLogicalResult poolirAddPoolToLLVMPipeline(MlirOpPassManager manager,
                                              MlirStringRef options,
                                              MlirStringCallback onError,
                                              void *userData) {
  PipelineOptions parsed;
  mlir::detail::CallbackOstream errors(onError, userData);
  if (failed(parsed.parseFromString(unwrap(options), errors))) {
    errors << "expected pipeline options, found '" << unwrap(options) << "'";
    return mlirLogicalResultFailure();
  }
  buildPoolToLLVMPipeline(*unwrap(manager), parsed);
  return mlirLogicalResultSuccess();
}
