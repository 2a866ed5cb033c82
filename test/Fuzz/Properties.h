//===- Properties.h - What must hold for any input --------------*- C++ -*-===//

#ifndef POOLIR_TEST_FUZZ_PROPERTIES_H
#define POOLIR_TEST_FUZZ_PROPERTIES_H

#include "Random.h"
#include "llvm/Support/raw_ostream.h"

namespace poolir::fuzz {

/// How far a case has come.
enum class Stage : uint8_t {
  /// Upstream is reading or printing a program without ops of the pool dialect.
  Foreign,
  Drawn,
  Verified,
  Compiled
};

/// Draws a program and takes it as far as it goes, telling `log` of each step
/// and keeping `stage` up to date. Aborts if a property does not hold.
void checkCase(Random &random, llvm::raw_ostream &log, Stage &stage);

} // namespace poolir::fuzz

#endif // POOLIR_TEST_FUZZ_PROPERTIES_H
