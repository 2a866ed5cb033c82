//===- Programs.h - Random programs, most of them valid ---------*- C++ -*-===//

#ifndef POOLIR_TEST_FUZZ_PROGRAMS_H
#define POOLIR_TEST_FUZZ_PROGRAMS_H

#include "Spelling.h"

namespace poolir::fuzz {

/// Each gives the text of a module around a pooling op of its dialect.
std::string drawPoolProgram(Random &random);
std::string drawTosaProgram(Random &random);
std::string drawLinalgProgram(Random &random);
std::string drawGenericProgram(Random &random);
std::string drawStablehloProgram(Random &random);
std::string drawTorchProgram(Random &random);

/// A tensor with one value throughout, mostly.
Operand drawUniform(Random &random, Function &function, const std::string &type,
                    llvm::StringRef element);

} // namespace poolir::fuzz

#endif // POOLIR_TEST_FUZZ_PROGRAMS_H
