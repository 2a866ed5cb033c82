// Loads the dialect by its handle, and runs passes by their names.

#include "poolir-c/Poolir.h"

#include <stdio.h>

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirDialectHandle handle = mlirGetDialectHandle__pool__();
  mlirDialectHandleLoadDialect(handle, context);
  printf("dialect ");
  print(mlirDialectHandleGetNamespace(handle), stdout);
  MlirModule module = mlirModuleCreateParse(
      context, mlirStringRefCreateFromCString(
                   "%input = arith.constant 112 : index\n"
                   "%size = pool.output_size %input kernel = 2 stride = 2\n"));
  if (mlirModuleIsNull(module))
    return 1;

  poolirRegisterPasses();
  poolirRegisterPasses();
  MlirPassManager manager = mlirPassManagerCreate(context);
  MlirOpPassManager passes = mlirPassManagerGetAsOpPassManager(manager);
  MlirStringRef names = mlirStringRefCreateFromCString(
      "convert-tosa-to-pool{remarks},convert-pool-to-linalg");
  if (mlirLogicalResultIsFailure(
          mlirOpPassManagerAddPipeline(passes, names, print, stderr)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirPrintPassPipeline(passes, print, stdout);
  mlirPassManagerDestroy(manager);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
