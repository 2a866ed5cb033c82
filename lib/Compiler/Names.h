//===- Names.h - Which names C lets a function have -------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_NAMES_H
#define POOLIR_COMPILER_NAMES_H

#include "llvm/ADT/StringRef.h"

namespace poolir {

/// Whether `name` has the form of an identifier.
bool isIdentifier(llvm::StringRef name);

/// Whether C, C++ or their basic headers have a use for the identifier, so that
/// a header cannot declare a function of that name.
bool isReserved(llvm::StringRef name);

/// Whether any program would break if an object exported `name`: the memory
/// routines of the C library, and libpoolrt's functions.
bool isVitalRoutine(llvm::StringRef name);

} // namespace poolir

#endif // POOLIR_COMPILER_NAMES_H
