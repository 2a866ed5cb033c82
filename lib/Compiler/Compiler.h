//===- Compiler.h - From text to machine code -------------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_COMPILER_H
#define POOLIR_COMPILER_COMPILER_H

#include "poolir/Pipelines.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

namespace poolir {

/// An argument or result of a compiled function.
struct Parameter {
  /// The element type as MLIR spells it.
  std::string element;
  /// The whole type, for messages.
  std::string type;
  bool isArray = false;
  size_t rank = 0;
  /// The sizes, then the strides and offset unless the array is dense.
  std::vector<int64_t> fields;
  /// Whether the function may write to it.
  bool isWritten = false;
};

struct Signature {
  std::string name;
  std::vector<Parameter> arguments, results;
  /// The message of each status, from 1 up.
  std::vector<std::string> checks;
};

/// A module of optimized LLVM IR whose public functions are C wrappers.
class Program {
public:
  /// Compiles MLIR text or bytecode. An error holds the diagnostics.
  static llvm::Expected<Program> compile(llvm::MemoryBufferRef source,
                                         const PipelineOptions &options,
                                         Convention convention);

  void emitLLVM(llvm::raw_ostream &stream) const;
  /// Code generation uses the module up, so do this once.
  llvm::Expected<llvm::SmallString<0>> emitCode(llvm::CodeGenFileType type);

  std::vector<Signature> signatures;

private:
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  std::unique_ptr<llvm::TargetMachine> machine;
};

/// Reads `key=value` pairs, separated by spaces, into `options`.
llvm::Error parseOptions(llvm::StringRef text, PipelineOptions &options);

/// `source` without the byte-order mark that some editors write.
llvm::MemoryBufferRef skipByteOrderMark(llvm::MemoryBufferRef source);

/// Writes the C declarations of the functions.
llvm::Error emitHeader(llvm::ArrayRef<Signature> signatures,
                       llvm::raw_ostream &stream);

} // namespace poolir

#endif // POOLIR_COMPILER_COMPILER_H
