//===- ClauseValues.h - How the value of a clause is spelled ----*- C++ -*-===//
//
// A parser gives null after an error, which names the clause `name`.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_DIALECT_POOL_IR_CLAUSEVALUES_H
#define POOLIR_DIALECT_POOL_IR_CLAUSEVALUES_H

#include "poolir/Dialect/Pool/IR/PoolSpec.h"
#include "llvm/ADT/StringExtras.h"

namespace poolir::detail {

template <typename AttrT, unsigned (*MaxValue)()>
mlir::Attribute parseEnum(mlir::OpAsmParser &parser, llvm::StringRef name) {
  using Enum = decltype(AttrT().getValue());
  llvm::SMLoc loc = parser.getCurrentLocation();
  llvm::StringRef found = "no keyword";
  (void)parser.parseOptionalKeyword(&found);
  if (std::optional<Enum> value = symbolizeEnum<Enum>(found))
    return AttrT::get(parser.getContext(), *value);
  llvm::SmallVector<llvm::StringRef> cases;
  for (unsigned value = 0; value <= MaxValue(); ++value)
    cases.push_back(stringifyEnum(static_cast<Enum>(value)));
  parser.emitError(loc) << "expected '" << name << "' to be one of "
                        << llvm::join(cases, ", ") << ", found " << found;
  return {};
}

template <typename AttrT>
void printEnum(mlir::OpAsmPrinter &printer, mlir::Attribute attr) {
  printer << stringifyEnum(llvm::cast<AttrT>(attr).getValue());
}

mlir::Attribute parseList(mlir::OpAsmParser &parser, llvm::StringRef name);
void printList(mlir::OpAsmPrinter &printer, mlir::Attribute attr);

/// An integer, a float, `inf`, `-inf` or `nan`, as an i64 or an f64.
mlir::Attribute parseNumber(mlir::OpAsmParser &parser, llvm::StringRef name);
mlir::Attribute parseInteger(mlir::OpAsmParser &parser, llvm::StringRef name);
mlir::Attribute parseReal(mlir::OpAsmParser &parser, llvm::StringRef name);
void printNumber(mlir::OpAsmPrinter &printer, mlir::Attribute attr);

mlir::Attribute parseDivisor(mlir::OpAsmParser &parser, llvm::StringRef name);
void printDivisor(mlir::OpAsmPrinter &printer, mlir::Attribute attr);

mlir::Attribute parsePlan(mlir::OpAsmParser &parser, llvm::StringRef name);
void printPlan(mlir::OpAsmPrinter &printer, mlir::Attribute attr);

/// False for a NaN other than the one that `nan` stands for.
bool hasSpelling(mlir::Attribute attr);

} // namespace poolir::detail

#endif // POOLIR_DIALECT_POOL_IR_CLAUSEVALUES_H
