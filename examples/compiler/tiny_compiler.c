// The same compiler through the C API: tiny-compiler-c FILE OPTIONS.

#include "poolir-c/Poolir.h"

#include <stdio.h>

static void printTo(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static bool compile(MlirContext context, MlirOperation module,
                    MlirStringRef options) {
  MlirPassManager manager = mlirPassManagerCreate(context);
  MlirLogicalResult result = poolirAddPoolToLLVMPipeline(
      mlirPassManagerGetAsOpPassManager(manager), options, printTo, stderr);
  if (mlirLogicalResultIsSuccess(result))
    result = mlirPassManagerRunOnOp(manager, module);
  mlirPassManagerDestroy(manager);
  return mlirLogicalResultIsSuccess(result);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: tiny-compiler-c FILE OPTIONS\n", stderr);
    return 2;
  }
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  poolirRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);

  MlirModule module = mlirModuleCreateParseFromFile(
      context, mlirStringRefCreateFromCString(argv[1]));
  bool compiled = false;
  if (!mlirModuleIsNull(module)) {
    MlirOperation root = mlirModuleGetOperation(module);
    compiled = compile(context, root, mlirStringRefCreateFromCString(argv[2]));
    if (compiled)
      mlirOperationPrint(root, printTo, stdout);
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  return compiled ? 0 : 1;
}
