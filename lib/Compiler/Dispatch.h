//===- Dispatch.h - One object for several CPUs -----------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_DISPATCH_H
#define POOLIR_COMPILER_DISPATCH_H

#include "llvm/IR/Module.h"

namespace poolir {

/// Splits the option `target` at its commas, and puts the least demanding
/// target first. Several must be named ones of one architecture. Those that
/// `system` cannot tell of are left out.
llvm::Expected<llvm::SmallVector<llvm::StringRef>>
splitTargets(llvm::StringRef list, const llvm::Triple &system);

/// How many of AArch64's levels a system can tell apart.
unsigned mostArmLevel(const llvm::Triple &system);

/// Defines @pool.find_level, which gives the place of the best target that runs
/// in its family, from 1.
void addLevelFinder(llvm::Module &module);

/// The target that runs on every CPU of the architecture of a named `target`.
llvm::StringRef baselineOf(llvm::StringRef target);

/// The same program, compiled for one of several targets.
struct Variant {
  llvm::StringRef target;
  std::unique_ptr<llvm::Module> module;
};

/// One module in which each of `functions` jumps to its best variant that the
/// CPU and the operating system support. The variants are in the order of
/// `splitTargets`.
std::unique_ptr<llvm::Module>
combineVariants(llvm::MutableArrayRef<Variant> variants,
                llvm::ArrayRef<std::string> functions);

} // namespace poolir

#endif // POOLIR_COMPILER_DISPATCH_H
