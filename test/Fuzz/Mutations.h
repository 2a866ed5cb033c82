//===- Mutations.h - Small changes that may break a program -----*- C++ -*-===//

#ifndef POOLIR_TEST_FUZZ_MUTATIONS_H
#define POOLIR_TEST_FUZZ_MUTATIONS_H

#include "Random.h"
#include "mlir/IR/BuiltinOps.h"

namespace poolir::fuzz {

/// `op` in the generic form, which shows everything and needs no valid op.
std::string printGeneric(mlir::Operation *op);

/// Replaces, repeats or drops a few tokens on the lines that name a pooling op.
std::string mutateTokens(Random &random, llvm::StringRef text);

/// The generic form of `module`, after a change to the attributes or the
/// operands of one pool op.
std::string mutateGeneric(Random &random, mlir::ModuleOp module);

/// The bytecode of `module`, with a change to a part that the pool dialect
/// reads: an op's clauses, an attribute's text or the dialect's version.
std::string mutateBytecode(Random &random, mlir::ModuleOp module);

} // namespace poolir::fuzz

#endif // POOLIR_TEST_FUZZ_MUTATIONS_H
