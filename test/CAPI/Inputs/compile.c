// Compiles the module on the standard input, with the options of its argument.

#include "poolir-c/Poolir.h"

#include <stdio.h>

static void writeObject(MlirStringRef bytes, void *file) {
  fwrite(bytes.data, 1, bytes.length, file);
}

static void writeError(MlirStringRef text, void *file) {
  (void)file;
  writeObject(text, stderr);
}

int main(int argc, char **argv) {
  static char text[1 << 16];
  size_t length = fread(text, 1, sizeof text - 1, stdin);
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  poolirRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreate(text, length));
  if (argc != 2 || mlirModuleIsNull(module))
    return 2;
  MlirLogicalResult result = poolirCompileToObject(
      module, mlirStringRefCreateFromCString(argv[1]),
      mlirStringRefCreateFromCString(""), writeObject, writeError, stdout);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return mlirLogicalResultIsFailure(result);
}
