//===- Image.h - A compiled program as bytes --------------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_IMAGE_H
#define POOLIR_COMPILER_IMAGE_H

#include "Compiler/Signature.h"

namespace poolir {

/// All that loading a program takes.
struct Image {
  /// Refuses bytes that are damaged, or in the format of another version.
  static llvm::Expected<Image> read(llvm::StringRef bytes);
  std::string write() const;

  /// The target's name as it was given, and what that meant.
  std::string target, triple, cpu, features;
  std::vector<Signature> signatures;
  /// It lies in the bytes that were read, or in memory of the writer's.
  llvm::StringRef object;
};

} // namespace poolir

#endif // POOLIR_COMPILER_IMAGE_H
