//===- ClauseValues.cpp - How the value of a clause is spelled ------------===//

#include "ClauseValues.h"

#include <charconv>
#include <cmath>

using namespace mlir;

namespace poolir::detail {

/// Parses an integer if there is one, as an attribute that is null on error.
static std::optional<Attribute>
parseOptionalInteger(OpAsmParser &parser, StringRef name, int sign = 1) {
  SMLoc loc = parser.getCurrentLocation();
  APInt value;
  OptionalParseResult result = parser.parseOptionalInteger(value);
  if (!result.has_value())
    return std::nullopt;
  if (failed(*result))
    return Attribute();
  if (sign < 0)
    value = -value.sext(value.getBitWidth() + 1);
  if (value.isSignedIntN(64))
    return parser.getBuilder().getI64IntegerAttr(value.getSExtValue());
  parser.emitError(loc) << "expected a 64-bit integer for '" << name
                        << "', found " << toString(value, 10, /*Signed=*/true);
  return Attribute();
}

Attribute parseList(OpAsmParser &parser, StringRef) {
  SmallVector<int64_t> values;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(values.emplace_back());
      }))
    return {};
  return parser.getBuilder().getDenseI64ArrayAttr(values);
}

void printList(OpAsmPrinter &printer, Attribute attr) {
  printer << '[' << cast<DenseI64ArrayAttr>(attr).asArrayRef() << ']';
}

Attribute parseNumber(OpAsmParser &parser, StringRef name) {
  Builder &builder = parser.getBuilder();
  SMLoc loc = parser.getCurrentLocation();
  int sign = succeeded(parser.parseOptionalMinus()) ? -1 : 1;
  if (succeeded(parser.parseOptionalMinus())) {
    parser.emitError(loc) << "expected one sign for '" << name
                          << "', found two";
    return {};
  }
  if (succeeded(parser.parseOptionalKeyword("inf")))
    return builder.getF64FloatAttr(sign * HUGE_VAL);
  if (succeeded(parser.parseOptionalKeyword("nan")))
    return builder.getF64FloatAttr(std::nan(""));
  if (std::optional<Attribute> integer =
          parseOptionalInteger(parser, name, sign))
    return *integer;
  if (StringRef found; succeeded(parser.parseOptionalKeyword(&found))) {
    parser.emitError(loc) << "expected a number for '" << name << "', found "
                          << found;
    return {};
  }
  double value = 0;
  return parser.parseFloat(value) ? Attribute()
                                  : builder.getF64FloatAttr(sign * value);
}

Attribute parseInteger(OpAsmParser &parser, StringRef name) {
  SMLoc loc = parser.getCurrentLocation();
  Attribute number = parseNumber(parser, name);
  if (!isa_and_nonnull<FloatAttr>(number))
    return number;
  parser.emitError(loc) << "expected an integer for '" << name << "', found "
                        << cast<FloatAttr>(number).getValueAsDouble();
  return {};
}

Attribute parseReal(OpAsmParser &parser, StringRef name) {
  Attribute number = parseNumber(parser, name);
  if (auto integer = dyn_cast_or_null<IntegerAttr>(number))
    return parser.getBuilder().getF64FloatAttr(
        static_cast<double>(integer.getInt()));
  return number;
}

void printNumber(OpAsmPrinter &printer, Attribute attr) {
  auto real = dyn_cast<FloatAttr>(attr);
  if (!real) {
    printer << cast<IntegerAttr>(attr).getInt();
    return;
  }
  // The shortest text that reads back the same, with the point that MLIR needs.
  std::array<char, 32> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size(),
                real.getValueAsDouble());
  auto [mantissa, exponent] = StringRef(digits.data()).split('e');
  printer << mantissa;
  if (real.getValue().isFinite() && !mantissa.contains('.'))
    printer << ".0";
  if (!exponent.empty())
    printer << 'e' << exponent;
}

Attribute parseDivisor(OpAsmParser &parser, StringRef name) {
  if (std::optional<Attribute> integer = parseOptionalInteger(parser, name))
    return *integer;
  return parseEnum<TapCountAttr, getMaxEnumValForTapCount>(parser, name);
}

void printDivisor(OpAsmPrinter &printer, Attribute attr) {
  (isa<IntegerAttr>(attr) ? printNumber : printEnum<TapCountAttr>)(printer,
                                                                   attr);
}

Attribute parsePlan(OpAsmParser &parser, StringRef) {
  PlanAttr plan;
  return parser.parseAttribute(plan) ? Attribute() : plan;
}

void printPlan(OpAsmPrinter &printer, Attribute attr) { printer << attr; }

bool hasSpelling(Attribute attr) {
  auto real = dyn_cast<FloatAttr>(attr);
  return !real || !real.getValue().isNaN() ||
         real.getValue().bitwiseIsEqual(APFloat(std::nan("")));
}

} // namespace poolir::detail
