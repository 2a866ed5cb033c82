//===- TorchSyntax.cpp - The torch dialect as torch-mlir prints it --------===//
//
// Nearly all of its ops are printed as `operands : types -> types`, so a module
// can be read without its library. They become unregistered ops.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Source.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace {
struct TorchParser {
  ParseResult parse();

  ParseResult parseConstant(StringRef kind);
  ParseResult parseLiteral();
  ParseResult parseOperator();
  ParseResult parseAssertion();
  ParseResult parseHint();
  ParseResult parseTypes();

  Type torchType(StringRef name) {
    return OpaqueType::get(parser.getBuilder().getStringAttr("torch"), name);
  }
  template <typename AttrT = Attribute>
  ParseResult parseAttribute(StringRef name) {
    // With a type, an attribute does not take the colon after it for its own.
    AttrT value;
    Type type = std::is_same_v<AttrT, StringAttr>
                    ? parser.getBuilder().getNoneType()
                    : Type();
    return parser.parseAttribute(value, type, name, state.attributes);
  }
  ParseResult resolve(ArrayRef<Type> types) {
    return parser.resolveOperands(operands, types, parser.getNameLoc(),
                                  state.operands);
  }

  OpAsmParser &parser;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand> operands = {};
};
} // namespace

ParseResult TorchParser::parseConstant(StringRef kind) {
  Builder &b = parser.getBuilder();
  state.addTypes(torchType(kind == "device" ? "Device" : kind));
  int64_t integer = 0;
  double real = 0;
  if (kind == "int") {
    if (parser.parseInteger(integer))
      return failure();
    state.addAttribute("value", b.getI64IntegerAttr(integer));
  } else if (kind == "float") {
    if (parser.parseFloat(real))
      return failure();
    state.addAttribute("value", b.getF64FloatAttr(real));
  } else if (kind != "none" && parseAttribute("value")) {
    return failure();
  }
  return parser.parseOptionalAttrDict(state.attributes);
}

ParseResult TorchParser::parseLiteral() {
  return failure(parser.parseLParen() || parseAttribute("value") ||
                 parser.parseRParen() || parseTypes());
}

ParseResult TorchParser::parseOperator() {
  return failure(
      parseAttribute<StringAttr>("name") ||
      parser.parseOperandList(operands, OpAsmParser::Delimiter::Paren) ||
      parseTypes());
}

ParseResult TorchParser::parseAssertion() {
  return failure(parser.parseOperand(operands.emplace_back()) ||
                 parser.parseComma() || parseAttribute<StringAttr>("message") ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 resolve(torchType("bool")));
}

ParseResult TorchParser::parseHint() {
  SmallVector<Type> types(1);
  if (parser.parseOperand(operands.emplace_back()) || parser.parseComma() ||
      parser.parseOperandList(operands, OpAsmParser::Delimiter::Square) ||
      parser.parseComma() || parseAttribute("shape_expressions") ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(types.front()))
    return failure();
  types.resize(operands.size(), torchType("int"));
  return resolve(types);
}

/// Reads `: (A, B) -> R`, `: A, B -> R`, `: A to R`, or without operands `: R`.
ParseResult TorchParser::parseTypes() {
  SmallVector<Type> types;
  auto refuse = [&] {
    return parser.emitError(parser.getNameLoc())
           << "expected this op in generic form, as "
              "get_asm(print_generic_op_form=True) prints it";
  };
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (parser.parseOptionalColon())
    return refuse();
  if (succeeded(parser.parseOptionalArrow()))
    return failure(parser.parseTypeList(state.types) || resolve({}));
  if (parser.parseTypeList(types))
    return failure();
  if (auto function = dyn_cast<FunctionType>(types.front())) {
    state.addTypes(function.getResults());
    return resolve(function.getInputs());
  }
  if (operands.empty()) {
    state.addTypes(types);
    return success();
  }
  if (succeeded(parser.parseOptionalArrow()) ||
      succeeded(parser.parseOptionalKeyword("to")))
    return failure(parser.parseTypeList(state.types) || resolve(types));
  return parser.getNumResults() ? refuse() : resolve(types);
}

ParseResult TorchParser::parse() {
  StringRef name = state.name.stripDialect();
  if (name.consume_front("constant."))
    return parseConstant(name);
  if (name.ends_with("tensor.literal"))
    return parseLiteral();
  if (name == "operator")
    return parseOperator();
  if (name == "runtime.assert")
    return parseAssertion();
  if (name == "bind_symbolic_shape")
    return parseHint();
  if (name == "symbolic_int")
    return failure(parseAttribute<StringAttr>("symbol_name") || parseTypes());
  return failure(parser.parseOperandList(operands) || parseTypes());
}

ParseResult poolir::parseTorchOp(OpAsmParser &parser, OperationState &state) {
  return TorchParser{parser, state}.parse();
}
