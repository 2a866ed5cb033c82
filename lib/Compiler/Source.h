//===- Source.h - Reading a user's module -----------------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_SOURCE_H
#define POOLIR_COMPILER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace poolir {

/// Registers what the tools and the JIT parse: all of upstream, and pool.
void registerToolDialects(mlir::DialectRegistry &registry);

/// `source` without the byte-order mark that some editors write.
llvm::MemoryBufferRef skipByteOrderMark(llvm::MemoryBufferRef source);

/// Shows `visit` the name and the depth of each op in `source`, at any depth.
/// It is silent about damage, which the real reader reports.
void skimBytecode(
    llvm::MemoryBufferRef source, const mlir::DialectRegistry &registry,
    llvm::function_ref<void(mlir::OperationName, size_t depth)> visit);

/// Refuses text or bytecode that nests so deeply that MLIR, which recurses,
/// could overflow its stack.
llvm::Error checkNesting(llvm::MemoryBufferRef source);

/// Adds a dialect that allows any op, type and attribute for each one that the
/// ops of `source` name and `registry` lacks.
void registerForeignDialects(llvm::MemoryBufferRef source,
                             mlir::DialectRegistry &registry);

/// Reads an op of the dialects torch and torch_c in its own syntax.
mlir::ParseResult parseTorchOp(mlir::OpAsmParser &parser,
                               mlir::OperationState &state);

/// How a user follows a compilation.
struct Observer {
  /// Gets remarks on what is not imported or fused, and on the chosen plans.
  llvm::raw_ostream *remarks = nullptr;
  /// Sees each pass manager before it runs.
  std::function<llvm::LogicalResult(mlir::PassManager &)> instrument;
};

/// A context for one source, which collects its diagnostics as text.
class Session {
public:
  explicit Session(Observer observer = {});

  /// Reads text or bytecode. Ops may be of unregistered dialects. The source
  /// is not copied: it must outlive the session, and be followed by a null
  /// byte.
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
  parse(llvm::MemoryBufferRef source);

  /// Runs the passes that `add` adds, without verifying after each.
  llvm::LogicalResult
  runPasses(mlir::ModuleOp module,
            llvm::function_ref<void(mlir::OpPassManager &)> add) const;

  /// The diagnostics so far.
  llvm::StringRef messages() const { return diagnostics; }
  /// An error that holds them.
  llvm::Error refuse() const {
    return llvm::createStringError(messages().rtrim());
  }

private:
  Observer observer;
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  std::string diagnostics;
  llvm::raw_string_ostream stream;
  mlir::SourceMgrDiagnosticHandler handler;
};

} // namespace poolir

#endif // POOLIR_COMPILER_SOURCE_H
