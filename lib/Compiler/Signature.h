//===- Signature.h - What a caller knows of a function ----------*- C++ -*-===//

#ifndef POOLIR_COMPILER_SIGNATURE_H
#define POOLIR_COMPILER_SIGNATURE_H

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace poolir {

/// An argument or result of a compiled function.
struct Parameter {
  /// The element type as MLIR spells it, without a sign: `i8` for `ui8`.
  std::string element;
  /// The whole type, for messages.
  std::string type;
  bool isArray = false;
  size_t rank = 0;
  /// The sizes, then the strides and offset unless the array is dense.
  std::vector<int64_t> fields;
  /// Whether the function may write to it.
  bool isWritten = false;
  /// Whether its type is an unsigned one, such as `ui8`.
  bool isUnsigned = false;
  /// Whether a pooling reads or writes its signless elements as unsigned.
  bool isUsedUnsigned = false;
  /// Its name in a header, if that is not its place among the parameters.
  std::string name;
};

struct Signature {
  std::string name;
  std::vector<Parameter> arguments, results;
  /// The message of each status, from 1 up.
  std::vector<std::string> checks;
};

/// Describes the wrapper that `function` will have, all but its checks.
/// `declared` is its type before the import, which still has the signs.
Signature describe(mlir::func::FuncOp function, mlir::FunctionType declared);

/// Writes the C declarations of the functions. With `infersSigns`, data that is
/// used as unsigned is declared so.
llvm::Error emitHeader(llvm::ArrayRef<Signature> signatures,
                       llvm::raw_ostream &stream, bool infersSigns = false);

} // namespace poolir

#endif // POOLIR_COMPILER_SIGNATURE_H
