//===- Compiler.h - From text to machine code -------------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_COMPILER_H
#define POOLIR_COMPILER_COMPILER_H

#include "Compiler/Signature.h"
#include "Compiler/Source.h"
#include "poolir/Pipelines.h"
#include "poolir/Schedule/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/MemoryBuffer.h"

namespace poolir {

/// A module of optimized LLVM IR whose public functions are C wrappers.
class Program {
public:
  /// Compiles MLIR text or bytecode that a null byte follows. An error holds
  /// the diagnostics. Under the C convention, `options.target` may be a list,
  /// and the functions are exported with `prefix` before their names.
  static llvm::Expected<Program> compile(llvm::MemoryBufferRef source,
                                         const PipelineOptions &options,
                                         Convention convention,
                                         llvm::StringRef prefix = "",
                                         const Observer &observer = {});

  /// The signatures that `compile` gives under the C convention, without the
  /// cost of lowering the functions' bodies.
  static llvm::Expected<std::vector<Signature>>
  declare(llvm::MemoryBufferRef source, llvm::StringRef prefix);

  /// Takes a copy of the module to the LLVM dialect for one target. The public
  /// functions have the names of `symbolOf` by then.
  using Lowering = llvm::function_ref<llvm::LogicalResult(
      mlir::ModuleOp, const PipelineOptions &)>;

  /// The part of `compile` that follows the import. `signatures` describe the
  /// public functions of `module`, and those that `lower` adds.
  static llvm::Expected<Program> build(Session &session, mlir::ModuleOp module,
                                       std::vector<Signature> signatures,
                                       const PipelineOptions &options,
                                       Lowering lower);

  /// The symbol of function `number` until it is exported. It cannot be that of
  /// a routine that the code calls, whatever the function's name.
  static std::string symbolOf(size_t number);

  /// Gives the functions their names for a linker, or says why one cannot be.
  llvm::Error exportFunctions(llvm::StringRef prefix);

  llvm::Module &getModule() { return *module; }

  void emitLLVM(llvm::raw_ostream &stream) const;
  /// Code generation uses the module up, so do this once.
  llvm::Error emitCode(llvm::CodeGenFileType type,
                       llvm::raw_pwrite_stream &stream);

  std::vector<Signature> signatures;

private:
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  /// The target, or the baseline of a list.
  Target target;
};

/// Reads `key=value` pairs, separated by spaces, into `options`.
llvm::Error parseOptions(llvm::StringRef text, PipelineOptions &options);

} // namespace poolir

#endif // POOLIR_COMPILER_COMPILER_H
