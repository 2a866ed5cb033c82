//===- Optimize.h - The LLVM passes before code generation ------*- C++ -*-===//

#ifndef POOLIR_COMPILER_OPTIMIZE_H
#define POOLIR_COMPILER_OPTIMIZE_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace poolir {

/// The code arrives vectorized and unrolled, so a few clean-ups do as well as
/// LLVM's standard pipelines, in a fraction of the time.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace poolir

#endif // POOLIR_COMPILER_OPTIMIZE_H
