//===- Header.cpp - C declarations of compiled functions ------------------===//

#include "Compiler/Names.h"
#include "Compiler/Signature.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace poolir;

static std::string typeInC(StringRef element, bool isUnsigned) {
  return StringSwitch<std::string>(element)
      .Case("f32", "float")
      .Case("f64", "double")
      .Cases({"f16", "bf16"}, "uint16_t")
      .Case("i1", "uint8_t")
      .Case("index", "int64_t")
      .Default(
          ((isUnsigned ? "uint" : "int") + element.drop_front() + "_t").str());
}

static void declare(const Signature &signature, raw_ostream &stream,
                    bool infersSigns) {
  SmallVector<std::string> values, sizes;
  auto add = [&](const Parameter &parameter, const std::string &place) {
    const std::string &name = parameter.name.empty() ? place : parameter.name;
    stream << " * " << name << ": " << parameter.type << "\n";
    std::string type = typeInC(parameter.element,
                               parameter.isUnsigned ||
                                   (infersSigns && parameter.isUsedUnsigned));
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

Error poolir::emitHeader(ArrayRef<Signature> signatures, raw_ostream &stream,
                         bool infersSigns) {
  for (const Signature &signature : signatures)
    if (!isIdentifier(signature.name) || isReserved(signature.name))
      return createStringError(
          "expected a function name that is a free C identifier, found '" +
          signature.name + "'" +
          (isIdentifier(signature.name) ? ": rename it, or give --prefix"
                                        : ""));
  stream << R"(/*
 * Written by pool-compile. The caller owns every buffer, and outputs must not
 * overlap inputs. f16 and bf16 are passed as their bits. A function returns 0,
 * or a positive status, before any store, if its dynamic sizes do not fit. It
 * returns -1 if memory runs out, and -2 if the object has variants for several
 * CPUs but none for this one.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

)";
  for (const Signature &signature : signatures)
    declare(signature, stream, infersSigns);
  stream << "#ifdef __cplusplus\n}\n#endif\n";
  return Error::success();
}
