//===- Spelling.h - What the generators of programs share -------*- C++ -*-===//

#ifndef POOLIR_TEST_FUZZ_SPELLING_H
#define POOLIR_TEST_FUZZ_SPELLING_H

#include "Random.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"
#include "llvm/Support/FormatVariadic.h"

namespace poolir::fuzz {

using Sizes = llvm::SmallVector<int64_t>;

template <typename... Ts>
std::string spell(const char *pattern, const Ts &...values) {
  return llvm::formatv(/*Validate=*/false, pattern, values...);
}

/// `1, 2, 3`.
std::string spellList(llvm::ArrayRef<int64_t> values);
/// The same, of one field of each window.
std::string spellList(llvm::ArrayRef<Window> windows, int64_t Window::*field);

/// A value in the program.
struct Operand {
  std::string name, type;
};

/// `%a, %b` and `A, B`.
std::pair<std::string, std::string>
spellOperands(llvm::ArrayRef<Operand> operands);

/// The text of one function, as it grows.
class Function {
public:
  explicit Function(Random &random);

  /// A tensor or memref type, with some of `sizes` left dynamic.
  std::string type(llvm::ArrayRef<int64_t> sizes, llvm::StringRef element);
  Operand argument(std::string type);
  /// An argument of such a type, or a cast to it that hides static sizes.
  Operand array(llvm::ArrayRef<int64_t> sizes, llvm::StringRef element);
  /// Adds `%name = op`.
  Operand define(llvm::StringRef op, std::string type);
  /// The same, for an op with one result in the type of each of `like`.
  llvm::SmallVector<Operand> defineAll(llvm::StringRef op,
                                       llvm::ArrayRef<Operand> like);
  /// A scalar, or a tensor of static shape, that is likely to be an identity.
  Operand constant(llvm::StringRef element, llvm::StringRef shaped = "");
  /// A tensor that is padded to `sizes`.
  Operand padded(llvm::ArrayRef<int64_t> sizes, llvm::StringRef element,
                 const PoolSpec &spec);
  /// The whole module, in which the function returns `wanted` and maybe more.
  std::string finish(llvm::ArrayRef<Operand> wanted);

  bool onMemrefs = false;
  std::string body;

private:
  std::string spellFunction(llvm::StringRef head,
                            llvm::ArrayRef<Operand> results);
  std::string layout(llvm::ArrayRef<int64_t> sizes);

  Random &random;
  /// A size is dynamic once in so many.
  int dynamicRarity;
  llvm::SmallVector<Operand> arguments;
  unsigned values = 0;
};

std::string drawElement(Random &random);
bool isFloat(llvm::StringRef element);
Window drawWindow(Random &random);
/// An image that the windows of `spec` mostly fit.
Sizes drawImage(Random &random, const PoolSpec &spec);

} // namespace poolir::fuzz

#endif // POOLIR_TEST_FUZZ_SPELLING_H
