//===- ForeignDialects.cpp - Stand-ins for unknown dialects ---------------===//
//
// MLIR takes an op with one region and no dialect for a possible symbol table.
// A call inside it then finds no callee, and fails to verify. With a dialect
// that allows anything, the op is as opaque as before, and the call verifies.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace {
struct ForeignDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForeignDialect)

  ForeignDialect(StringRef name, MLIRContext *context)
      : Dialect(name, context, TypeID::get<ForeignDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    if (getNamespace() == "torch" || getNamespace() == "torch_c")
      return ParseOpHook(poolir::parseTorchOp);
    return std::nullopt;
  }
};
} // namespace

/// An unknown op is spelled `"dialect.name"`. Other strings may look like that
/// too, which only registers a dialect that is never loaded.
static void findInText(StringRef text, llvm::StringSet<> &names) {
  if (text.contains("!torch."))
    names.insert_range(ArrayRef<StringRef>{"torch", "torch_c"});
  while (!(text = text.split('"').second).empty()) {
    StringRef name = text.take_while(
        [](char each) { return llvm::isAlnum(each) || each == '_'; });
    if (!name.empty() && text.substr(name.size()).starts_with("."))
      names.insert(name);
  }
}

void poolir::registerForeignDialects(llvm::MemoryBufferRef source,
                                     DialectRegistry &registry) {
  llvm::StringSet<> names;
  if (isBytecode(source))
    skimBytecode(source, registry, [&](OperationName name, size_t) {
      names.insert(name.getDialectNamespace());
    });
  else
    findInText(source.getBuffer(), names);
  for (StringRef name : names.keys()) {
    if (name == "builtin" || registry.getDialectAllocator(name))
      continue;
    TypeID kind = TypeID::get<ForeignDialect>();
    registry.insert(kind, name, [=, name = name.str()](MLIRContext *context) {
      // A dialect does not own its name.
      StringRef kept = StringAttr::get(context, name).getValue();
      return context->getOrLoadDialect(kept, kind, [&] {
        return std::make_unique<ForeignDialect>(kept, context);
      });
    });
  }
}
