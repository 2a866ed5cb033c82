//===- Syntax.cpp - Parsing and printing of the ops -----------------------===//
//
// One table of clauses serves every op. It is written by hand so that errors
// name what was found, and because `-inf` is not an MLIR attribute.
//
//===----------------------------------------------------------------------===//

#include "Bodies.h"
#include "ClauseValues.h"
#include "Detail.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;
using namespace poolir::detail;

namespace {
/// `keyword = value`, or a bare keyword if it has no parser.
struct Clause {
  StringLiteral keyword;
  Attribute (*parse)(OpAsmParser &, StringRef);
  void (*print)(OpAsmPrinter &, Attribute);

  /// The attribute's name; `unsigned` cannot name a C++ member.
  StringRef name() const {
    return keyword == "unsigned" ? "is_unsigned" : keyword;
  }
};

template <typename AttrT, unsigned (*MaxValue)()>
constexpr Clause enumClause(StringLiteral keyword) {
  return {keyword, parseEnum<AttrT, MaxValue>, printEnum<AttrT>};
}

/// These are written as bare values, in this order, before the others.
constexpr Clause kLeadingClauses[] = {
    enumClause<KindAttr, getMaxEnumValForKind>("kind"),
    enumClause<LayoutAttr, getMaxEnumValForLayout>("layout")};

constexpr Clause kSizeRuleClauses[] = {
    enumClause<AutoPadAttr, getMaxEnumValForAutoPad>("auto_pad"),
    enumClause<RoundingAttr, getMaxEnumValForRounding>("rounding")};

constexpr Clause kPoolingClauses[] = {
    {"kernel", parseList, printList},
    {"strides", parseList, printList},
    {"dilations", parseList, printList},
    {"pad_begin", parseList, printList},
    {"pad_end", parseList, printList},
    kSizeRuleClauses[0],
    kSizeRuleClauses[1],
    enumClause<PadModeAttr, getMaxEnumValForPadMode>("pad_mode"),
    {"pad_value", parseNumber, printNumber},
    {"divisor", parseDivisor, printDivisor},
    {"p", parseReal, printNumber},
    enumClause<NanModeAttr, getMaxEnumValForNanMode>("nan"),
    {"min_count", parseInteger, printNumber},
    {"empty_value", parseNumber, printNumber},
    {"unsigned", nullptr, nullptr},
    {"input_zero_point", parseInteger, printNumber},
    {"output_zero_point", parseInteger, printNumber},
    {"scale", parseList, printList},
    enumClause<IntRoundingAttr, getMaxEnumValForIntRounding>("int_rounding"),
    enumClause<IndexEncodingAttr, getMaxEnumValForIndexEncoding>(
        "index_encoding"),
    {"indices_only", nullptr, nullptr},
    {"plan", parsePlan, printPlan}};

constexpr Clause kOutputSizeClauses[] = {
    {"kernel", parseInteger, printNumber},
    {"stride", parseInteger, printNumber},
    {"dilation", parseInteger, printNumber},
    {"pad_begin", parseInteger, printNumber},
    {"pad_end", parseInteger, printNumber},
    kSizeRuleClauses[0],
    kSizeRuleClauses[1]};
} // namespace

static bool declares(OperationName op, const Clause &clause) {
  return llvm::is_contained(op.getAttributeNames(), clause.name());
}

/// Parses clauses in any order, then the attribute dictionary. If `next` is not
/// empty, it is the keyword that must follow, which is consumed.
static ParseResult parseClauses(OpAsmParser &parser, OperationState &state,
                                ArrayRef<Clause> clauses, StringRef next) {
  SmallVector<StringRef> known;
  for (const Clause &clause : clauses)
    if (declares(state.name, clause))
      known.push_back(clause.keyword);

  StringRef keyword;
  for (SMLoc loc = parser.getCurrentLocation();
       succeeded(parser.parseOptionalKeyword(&keyword, known));
       loc = parser.getCurrentLocation()) {
    const Clause &clause = *llvm::find_if(
        clauses, [&](const Clause &each) { return each.keyword == keyword; });
    if (state.attributes.get(clause.name()))
      return parser.emitError(loc)
             << "expected '" << keyword << "' once, found it twice";
    Attribute value = parser.getBuilder().getUnitAttr();
    if (clause.parse)
      value = parser.parseEqual() ? Attribute() : clause.parse(parser, keyword);
    if (!value)
      return failure();
    state.addAttribute(clause.name(), value);
  }

  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      failed(state.name.verifyInherentAttrs(
          state.attributes, [&] { return parser.emitError(loc); })))
    return failure();
  if (next.empty() || succeeded(parser.parseOptionalKeyword(next)))
    return success();
  keyword = "no keyword";
  (void)parser.parseOptionalKeyword(&keyword);
  return parser.emitError(loc)
         << "expected '" << next << "' or one of the clauses "
         << llvm::join(known, ", ") << ", found " << keyword;
}

static void printClauses(OpAsmPrinter &printer, Operation *op,
                         ArrayRef<Clause> clauses) {
  NamedAttrList others(op->getDiscardableAttrDictionary());
  for (const Clause &clause : clauses) {
    Attribute value = getClause(op, clause.name());
    if (!value)
      continue;
    if (!hasSpelling(value)) {
      others.append(clause.name(), value);
      continue;
    }
    printer << ' ' << clause.keyword;
    if (clause.print) {
      printer << " = ";
      clause.print(printer, value);
    }
  }
  printer.printOptionalAttrDict(others);
}

/// Parses `(%a, %b : A, B)` with from `least` to `most` operands.
static ParseResult parseOperands(OpAsmParser &parser, OperationState &state,
                                 StringRef group, size_t least, size_t most) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  if (parser.parseLParen() || parser.parseOperandList(operands) ||
      parser.parseColonTypeList(types) || parser.parseRParen())
    return failure();
  if (operands.size() < least || operands.size() > most)
    return parser.emitError(loc)
           << "expected " << least << (least == most ? "" : " or 2")
           << " operand(s) in '" << group << "', found " << operands.size();
  return parser.resolveOperands(operands, types, loc, state.operands);
}

static void printOperands(OpAsmPrinter &printer, StringRef group,
                          ArrayRef<Value> operands) {
  SmallVector<Value> present(llvm::make_filter_range(
      operands, [](Value operand) { return bool(operand); }));
  if (!present.empty())
    printer << ' ' << group << '(' << present << " : " << TypeRange(present)
            << ')';
}

/// Parses from the kind to the destinations. `segments` receives the number of
/// operands in `ins`, `input`, `indices` and `outs`.
static ParseResult parseHead(OpAsmParser &parser, OperationState &state,
                             Direction direction,
                             SmallVectorImpl<int32_t> &segments) {
  for (const Clause &clause : kLeadingClauses) {
    if (!declares(state.name, clause))
      continue;
    Attribute value = clause.parse(parser, clause.keyword);
    if (!value)
      return failure();
    state.addAttribute(clause.keyword, value);
  }
  size_t inputs = direction == Direction::Unpool ? 2 : 1;
  if (parseClauses(parser, state, kPoolingClauses, "ins") ||
      parseOperands(parser, state, "ins", inputs, inputs))
    return failure();

  segments.push_back(1);
  for (StringRef group : {"input", "indices"}) {
    segments.push_back(direction == Direction::Gradient &&
                       succeeded(parser.parseOptionalKeyword(group)));
    if (segments.back() && parseOperands(parser, state, group, 1, 1))
      return failure();
  }

  size_t outputs = direction == Direction::Forward ? 2 : 1;
  size_t before = state.operands.size();
  if (parser.parseKeyword("outs") ||
      parseOperands(parser, state, "outs", 1, outputs))
    return failure();
  segments.push_back(int32_t(state.operands.size() - before));
  return success();
}

static void addSegments(OpAsmParser &parser, OperationState &state,
                        ArrayRef<int32_t> segments) {
  state.addAttribute("operandSegmentSizes",
                     parser.getBuilder().getDenseI32ArrayAttr(segments));
}

static ParseResult parseResults(OpAsmParser &parser, OperationState &state) {
  if (failed(parser.parseOptionalArrow()))
    return success();
  bool parenthesized = succeeded(parser.parseOptionalLParen());
  return failure(parser.parseTypeList(state.types) ||
                 (parenthesized && parser.parseRParen()));
}

ParseResult poolir::detail::parse(OpAsmParser &parser, OperationState &state,
                                  Direction direction) {
  SmallVector<int32_t> segments;
  if (parseHead(parser, state, direction, segments))
    return failure();
  if (direction == Direction::Gradient)
    addSegments(parser, state, segments);
  return parseResults(parser, state);
}

/// Parses `name(%a : A at MAP, %b : B) { ... }`, if it is there. Its operands
/// go ahead of the destinations.
static ParseResult parseBody(OpAsmParser &parser, OperationState &state,
                             StringRef name, unsigned rank,
                             SmallVectorImpl<int32_t> &segments) {
  SmallVector<Value> operands;
  SmallVector<Attribute> maps;
  auto parseOperand = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    auto map = AffineMapAttr::get(AffineMap::get(rank, 0, parser.getContext()));
    if (parser.parseOperand(operand) || parser.parseColonType(type) ||
        (succeeded(parser.parseOptionalKeyword("at")) &&
         parser.parseAttribute(map)))
      return failure();
    maps.push_back(map);
    return parser.resolveOperand(operand, type, operands);
  };
  Region *region = state.addRegion();
  if (succeeded(parser.parseOptionalKeyword(name)) &&
      (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                      parseOperand) ||
       parser.parseRegion(*region, {})))
    return failure();
  state.operands.insert(state.operands.end() - segments.back(),
                        operands.begin(), operands.end());
  segments.insert(segments.end() - 1, int32_t(operands.size()));
  state.addAttribute((name + "_maps").str(),
                     parser.getBuilder().getArrayAttr(maps));
  return success();
}

static void printBody(OpAsmPrinter &printer, StringRef name,
                      const FusedBody &body) {
  if (!body)
    return;
  printer << ' ' << name;
  for (auto [number, operand, map] :
       llvm::enumerate(body.operands, body.maps)) {
    printer << (number ? ", " : "(") << operand << " : " << operand.getType();
    if (!map.getResults().empty())
      printer << " at " << AffineMapAttr::get(map);
  }
  printer << (body.operands.empty() ? " " : ") ");
  printer.printRegion(*body.block->getParent());
}

ParseResult FusedOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name = "no keyword";
  (void)parser.parseOptionalKeyword(&name);
  if (!isFusableName(name))
    return parser.emitError(loc)
           << "expected the name of a forward or gradient op, found " << name;
  result.addAttribute("pooling", parser.getBuilder().getStringAttr(name));
  SmallVector<int32_t> segments;
  if (parseHead(parser, result,
                name.ends_with("grad") ? Direction::Gradient
                                       : Direction::Forward,
                segments))
    return failure();
  auto source = dyn_cast<ShapedType>(result.operands.front().getType());
  unsigned rank = source && source.hasRank() ? source.getRank() : 0;
  if (parseBody(parser, result, "prologue", rank, segments) ||
      parseBody(parser, result, "epilogue", rank, segments))
    return failure();
  Type element = getElementTypeOrSelf(result.operands.front());
  for (std::unique_ptr<Region> &region : result.regions) {
    if (region == result.regions.back() &&
        !result.attributes.get("indices_only"))
      element = getElementTypeOrSelf(result.operands.end()[-segments.back()]);
    if (region->empty())
      addIdentityBody(*region, element, result.location);
    else if (Block &body = region->front();
             !body.empty() && body.back().getNumOperands())
      element = body.back().getOperand(0).getType();
  }
  addSegments(parser, result, segments);
  return parseResults(parser, result);
}

void FusedOp::print(OpAsmPrinter &p) {
  p << ' ' << getPooling();
  poolir::detail::print(p, *this);
}

void poolir::detail::print(OpAsmPrinter &printer, PoolingOp op) {
  for (const Clause &clause : kLeadingClauses) {
    if (!declares(op->getName(), clause))
      continue;
    printer << ' ';
    clause.print(printer, op->getAttr(clause.keyword));
  }
  printClauses(printer, op, kPoolingClauses);
  if (op.getDirection() == Direction::Gradient) {
    PoolOperands roles = op.getRoles();
    printOperands(printer, "ins", roles.pooled);
    printOperands(printer, "input", roles.savedInput);
    printOperands(printer, "indices", roles.indices);
  } else {
    size_t inputs = op.getDirection() == Direction::Unpool ? 2 : 1;
    printOperands(printer, "ins",
                  llvm::to_vector(op->getOperands().take_front(inputs)));
  }
  printOperands(printer, "outs", llvm::to_vector(op.getDpsInits()));
  Fusion fusion = op.getFusion();
  printBody(printer, "prologue", fusion.prologue);
  printBody(printer, "epilogue", fusion.epilogue);
  if (op->getNumResults())
    printer << " -> " << op->getResultTypes();
}

ParseResult OutputSizeOp::parse(OpAsmParser &parser, OperationState &result) {
  OpAsmParser::UnresolvedOperand input;
  Type index = parser.getBuilder().getIndexType();
  result.addTypes(index);
  return failure(parser.parseOperand(input) ||
                 parser.resolveOperand(input, index, result.operands) ||
                 parseClauses(parser, result, kOutputSizeClauses, ""));
}

void OutputSizeOp::print(OpAsmPrinter &p) {
  p << ' ' << getInput();
  printClauses(p, *this, kOutputSizeClauses);
}
