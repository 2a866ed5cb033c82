//===- Header.cpp - C declarations of compiled functions ------------------===//

#include "Compiler/Compiler.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace poolir;

/// The keywords of C and C++, and names that <stdint.h> or the language own.
constexpr StringLiteral kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto "
    "if inline int long main mutable namespace new noexcept not not_eq nullptr "
    "operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try "
    "typedef typeid typename typeof typeof_unqual union unsigned using virtual "
    "void volatile while xor xor_eq char8_t char16_t char32_t wchar_t int8_t "
    "int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ";

static bool isIdentifier(StringRef name) {
  return !name.empty() && !isDigit(name.front()) &&
         all_of(name, [](char each) { return isAlnum(each) || each == '_'; }) &&
         !kReserved.contains((" " + name + " ").str());
}

static std::string typeInC(StringRef element) {
  return StringSwitch<std::string>(element)
      .Case("f32", "float")
      .Case("f64", "double")
      .Cases({"f16", "bf16"}, "uint16_t")
      .Case("index", "int64_t")
      .Default(("int" + element.drop_front() + "_t").str());
}

static void declare(const Signature &signature, raw_ostream &stream) {
  SmallVector<std::string> values, sizes;
  auto add = [&](const Parameter &parameter, const std::string &name) {
    stream << " * " << name << ": " << parameter.type << "\n";
    std::string type = typeInC(parameter.element);
    if (!parameter.isArray)
      return values.push_back(type + " " + name);
    values.push_back((parameter.isWritten ? "" : "const ") + type + " *" +
                     name);
    for (auto [number, field] : enumerate(parameter.fields)) {
      if (mlir::ShapedType::isStatic(field))
        continue;
      size_t rank = parameter.rank;
      sizes.push_back("int64_t " + name +
                      (number < rank       ? "_size" + utostr(number)
                       : number < 2 * rank ? "_stride" + utostr(number - rank)
                                           : "_offset"));
    }
  };
  stream << "/*\n";
  for (auto [number, argument] : enumerate(signature.arguments))
    add(argument, "arg" + utostr(number));
  for (auto [number, result] : enumerate(signature.results))
    add(result, "result" + utostr(number));
  values.append(sizes);
  stream << " */\nint32_t " << signature.name << "("
         << (values.empty() ? "void" : join(values, ", ")) << ");\n\n";
}

Error poolir::emitHeader(ArrayRef<Signature> signatures, raw_ostream &stream) {
  for (const Signature &signature : signatures)
    if (!isIdentifier(signature.name))
      return createStringError(
          "expected a function name that is a free C identifier, found '" +
          signature.name + "'");
  stream << R"(/*
 * Written by pool-compile. The caller owns every buffer, and outputs must not
 * overlap inputs. A function returns 0, or a positive status, before any store,
 * if its dynamic sizes do not fit. f16 and bf16 are passed as their bits.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

)";
  for (const Signature &signature : signatures)
    declare(signature, stream);
  stream << "#ifdef __cplusplus\n}\n#endif\n";
  return Error::success();
}
