//===- Jit.h - Running compiled code in this process ------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_JIT_H
#define POOLIR_COMPILER_JIT_H

#include "Compiler/Compiler.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace poolir {

/// The code of a module, which lives as long as this does.
class LoadedProgram {
public:
  using Entry = int32_t (*)(int64_t *slots);
  struct Function {
    Signature signature;
    /// The entry points of ABI/Wrapper.h. `sizes` is null if the results
    /// are static. `call` returns 0, the number of a failed check, or -1 if
    /// memory ran out.
    Entry call, sizes;
  };

  /// Compiles `source`, which a null byte follows, to bytes that hold all that
  /// `fromImage` needs.
  static llvm::Expected<std::string>
  compileToImage(llvm::StringRef source, const PipelineOptions &options);

  /// Links the code of an image into this process. It refuses a damaged image,
  /// and one whose instructions this machine lacks.
  static llvm::Expected<std::shared_ptr<LoadedProgram>>
  fromImage(llvm::StringRef bytes);

  /// Both steps at once.
  static llvm::Expected<std::shared_ptr<LoadedProgram>>
  load(llvm::StringRef source, const PipelineOptions &options);

  LoadedProgram();
  ~LoadedProgram();

  std::vector<Function> functions;

private:
  static llvm::Expected<std::shared_ptr<LoadedProgram>>
  link(llvm::StringRef bytes);

  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace poolir

#endif // POOLIR_COMPILER_JIT_H
