//===- Nesting.cpp - A limit on the depth of a source ---------------------===//

#include "Compiler/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

/// Real programs stay below a tenth of this, and at this depth MLIR takes less
/// than half of a stack of 8 MB.
constexpr size_t kMaxDepth = 1000;

namespace {
/// Follows the depth that MLIR's parser, or a later walk, would reach. Brackets
/// nest, an affine expression nests once for each operator, and an alias is as
/// deep as what it stands for.
class DepthScanner {
public:
  explicit DepthScanner(StringRef text) : rest(text) {}

  /// The text after the first place that is too deep, if there is one.
  std::optional<StringRef> findExcess() {
    while (!rest.empty())
      if (step(); std::max(depth(), deepest) > kMaxDepth)
        return rest;
    return std::nullopt;
  }

private:
  struct Level {
    char closer;
    /// The depth just inside the bracket.
    size_t depth;
    /// The operators of the expression that is being read.
    size_t operators = 0;
  };

  size_t depth() const { return levels.back().depth + levels.back().operators; }

  StringRef takeWord() {
    StringRef word = rest.take_while([](char each) {
      return llvm::isAlnum(each) || StringRef("_$.").contains(each);
    });
    rest = rest.drop_front(word.size());
    return word;
  }

  void skipString() {
    while (!rest.empty() && !rest.consume_front("\"")) {
      size_t length = rest.front() == '\\' ? 2 : 1;
      rest = rest.substr(rest.find_first_of("\"\\", length));
    }
  }

  void close(char closer) {
    // `<` is a comparison too, and then its level ends with the one around it.
    while (closer != '>' && levels.back().closer == '>')
      levels.pop_back();
    if (levels.size() > 1 && levels.back().closer == closer)
      levels.pop_back();
  }

  void readAlias(char sigil) {
    size_t &known = aliases[sigil + takeWord().str()];
    if (levels.size() == 1 && rest.ltrim().starts_with("=")) {
      defined = &known;
      deepest = 0;
    } else {
      deepest = std::max(deepest, depth() + known);
    }
  }

  void step() {
    constexpr StringLiteral kOpeners = "([{<", kClosers = ")]}>";
    if (rest.consume_front("->"))
      return;
    if (rest.starts_with("//")) {
      rest = rest.substr(rest.find('\n'));
      return;
    }
    if (StringRef word = takeWord(); !word.empty()) {
      levels.back().operators +=
          llvm::is_contained({"mod", "floordiv", "ceildiv"}, word);
      return;
    }
    char next = rest.front();
    rest = rest.drop_front();
    if (size_t kind = kOpeners.find(next); kind != StringRef::npos)
      levels.push_back({kClosers[kind], depth() + 1});
    else if (kClosers.contains(next))
      close(next);
    else if (StringRef("+-*").contains(next))
      ++levels.back().operators;
    else if (StringRef(",=:").contains(next))
      levels.back().operators = 0;
    else if (next == '"')
      skipString();
    else if (next == '#' || next == '!')
      readAlias(next);
    deepest = std::max(deepest, depth());
    if (defined)
      *defined = deepest;
    // What follows a definition, and is no other one, starts with an op.
    if (next == '\n' && levels.size() == 1 && defined && deepest > 0)
      defined = nullptr;
  }

  StringRef rest;
  SmallVector<Level> levels = {{'\0', 0}};
  llvm::StringMap<size_t> aliases;
  /// The depth of the alias whose definition is being read, or null.
  size_t *defined = nullptr;
  /// The greatest depth since the last definition began.
  size_t deepest = 0;
};
} // namespace

static bool isBytecodeTooDeep(llvm::MemoryBufferRef source) {
  DialectRegistry registry;
  poolir::registerToolDialects(registry);
  size_t deepest = 0;
  poolir::skimBytecode(source, registry, [&](OperationName, size_t depth) {
    deepest = std::max(deepest, depth);
  });
  return deepest > kMaxDepth;
}

llvm::Error poolir::checkNesting(llvm::MemoryBufferRef source) {
  std::string place = source.getBufferIdentifier().str();
  StringRef text = source.getBuffer();
  if (isBytecode(source)) {
    if (!isBytecodeTooDeep(source))
      return llvm::Error::success();
  } else if (std::optional<StringRef> rest = DepthScanner(text).findExcess()) {
    place += ":" + std::to_string(text.drop_back(rest->size()).count('\n') + 1);
  } else {
    return llvm::Error::success();
  }
  return llvm::createStringError(place + ": error: expected at most " +
                                 Twine(kMaxDepth) +
                                 " levels of nesting, found more");
}
