//===- Names.cpp - Which names C lets a function have ---------------------===//

#include "Compiler/Names.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

constexpr StringLiteral kKeywords =
    "alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|"
    "char|class|co_await|co_return|co_yield|compl|concept|const|const_cast|"
    "consteval|constexpr|constinit|continue|contract_assert|decltype|default|"
    "delete|do|double|dynamic_cast|else|enum|explicit|export|extern|false|"
    "float|for|friend|goto|if|inline|int|long|main|mutable|namespace|new|"
    "noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|"
    "register|reinterpret_cast|requires|restrict|return|short|signed|sizeof|"
    "static|static_assert|static_cast|std|struct|switch|template|this|"
    "thread_local|throw|true|try|typedef|typeid|typename|typeof|typeof_unqual|"
    "union|unsigned|using|virtual|void|volatile|while|xor|xor_eq";

/// What compilers predefine, what the standard reserves for them and for
/// <stdint.h>, and the macros and types of the headers that most callers use.
constexpr StringLiteral kMacrosAndTypes =
    "linux|unix|i386|_[_A-Z].*|u?int.*_t|U?INT.*_(MIN|MAX|WIDTH|C)|"
    "(PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH)|"
    "(char8|char16|char32|wchar|size|ptrdiff|max_align|nullptr)_t|"
    "NULL|EOF|FILE|NAN|INFINITY|assert|errno|offsetof|std(in|out|err)|"
    "va_(list|start|arg|copy|end)";

static bool matchesWhole(StringRef pattern, StringRef name) {
  return Regex(("^(" + pattern + ")$").str()).match(name);
}

bool poolir::isIdentifier(StringRef name) {
  return !name.empty() && !isDigit(name.front()) &&
         all_of(name, [](char each) { return isAlnum(each) || each == '_'; });
}

bool poolir::isReserved(StringRef name) {
  return matchesWhole(kKeywords, name) || matchesWhole(kMacrosAndTypes, name);
}

bool poolir::isVitalRoutine(StringRef name) {
  return matchesWhole(
      "(m|c|re|aligned_)alloc|free|mem(cpy|move|set)|abort|poolrt_.*", name);
}
