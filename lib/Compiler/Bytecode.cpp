//===- Bytecode.cpp - A look at bytecode before it is trusted -------------===//

#include "Compiler/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"

using namespace mlir;

void poolir::skimBytecode(llvm::MemoryBufferRef source,
                          const DialectRegistry &registry,
                          function_ref<void(OperationName, size_t)> visit) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  FallbackAsmResourceMap resources;
  Block top;
  (void)readBytecodeFile(
      source, &top,
      ParserConfig(&context, /*verifyAfterParse=*/false, &resources));

  // MLIR reads regions without recursion, but its walks recurse.
  SmallVector<std::pair<Operation *, size_t>> ops;
  for (Operation &op : top)
    ops.emplace_back(&op, 0);
  for (size_t next = 0; next < ops.size(); ++next)
    for (Region &region : ops[next].first->getRegions())
      for (Operation &op : region.getOps())
        ops.emplace_back(&op, ops[next].second + 1);
  // Destructors recurse too, so the innermost ops go first.
  for (auto [op, depth] : llvm::reverse(ops)) {
    visit(op->getName(), depth);
    op->dropAllDefinedValueUses();
    op->erase();
  }
}
