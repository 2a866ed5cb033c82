//===- Machine.h - From LLVM IR to machine code -----------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_MACHINE_H
#define POOLIR_COMPILER_MACHINE_H

#include "poolir/Schedule/Target.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poolir {

/// Refuses invalid LLVM IR, and what a back end would crash on.
llvm::Error checkModule(const llvm::Module &module);

/// The code arrives vectorized and unrolled, so a few clean-ups do as well as
/// LLVM's standard pipelines, in a fraction of the time.
void optimize(llvm::Module &module, const Target &target);

/// Adds the functions of `text`, which is LLVM IR of our own, to `module`.
void addDefinitions(llvm::Module &module, llvm::StringRef text);

/// Defines the conversions of f16 and bf16 that LLVM may call for `module`,
/// since older C compilers' libraries lack them. They are local to the object.
void addHalfHelpers(llvm::Module &module, const Target &target);

/// Gives all functions the branch protection, frame pointers and unwind tables
/// that the target's system expects, or its features ask for.
void followSystem(llvm::Module &module, const Target &target);

/// Gives the maxima and minima of even and odd lanes NEON's instructions.
void usePairwiseInstructions(llvm::Module &module);

/// Keeps vectors whose length is no power of two in vector registers from one
/// block to the next. Optimization would undo it.
void padOddVectors(llvm::Module &module);

/// Makes `generateCode` fail if a function's stack frame has more than `bytes`.
void limitFrames(llvm::Module &module, int bytes);

/// Generates code, which uses the module up. A function without a CPU of its
/// own gets that of `target`.
llvm::Error generateCode(llvm::Module &module, const Target &target,
                         llvm::CodeGenFileType type,
                         llvm::raw_pwrite_stream &stream);

/// Those of `names` that the object of `module` would take from a library.
llvm::Expected<llvm::StringSet<>>
findCalledRoutines(const llvm::Module &module, const Target &target,
                   llvm::ArrayRef<std::string> names);

} // namespace poolir

#endif // POOLIR_COMPILER_MACHINE_H
