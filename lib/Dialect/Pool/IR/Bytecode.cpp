//===- Bytecode.cpp - How the ops are stored ------------------------------===//

#include "Detail.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace poolir;

namespace {
/// Raise this when stored ops change meaning, and migrate the old ones in
/// `upgradeFromVersion`. A new optional clause needs no migration.
constexpr uint64_t kBytecodeVersion = 1;

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kBytecodeVersion);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kBytecodeVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "found pool bytecode version " << version
                       << ", expected at most " << kBytecodeVersion
                       << ": the file needs a newer poolir";
    return nullptr;
  }
};
} // namespace

void poolir::detail::addBytecodeInterface(PoolDialect &dialect) {
  dialect.addInterface<Bytecode>();
}

// Clauses are stored by name, so adding one leaves old files readable.
void poolir::detail::writeProperties(Operation *op,
                                     DialectBytecodeWriter &writer) {
  writer.writeAttribute(op->getPropertiesAsAttribute());
}

LogicalResult poolir::detail::readProperties(DialectBytecodeReader &reader,
                                             OperationState &state) {
  DictionaryAttr clauses;
  if (failed(reader.readAttribute(clauses)))
    return failure();
  // To skip a clause would change what the op computes.
  for (NamedAttribute clause : clauses)
    if (!llvm::is_contained(state.name.getAttributeNames(), clause.getName()))
      return reader.emitError()
             << "expected a clause of " << state.name << ", found "
             << clause.getName() << ": the file may need a newer poolir";
  return state.name.setOpPropertiesFromAttribute(
      state.name, state.getRawProperties(), clauses,
      [&] { return reader.emitError(); });
}
