//===- Mutations.cpp - Small changes that may break a program -------------===//

#include "Mutations.h"
#include "Spelling.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinDialect.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace poolir::fuzz {

std::string printGeneric(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, OpPrintingFlags().printGenericOpForm().useLocalScope());
  return text;
}

/// Splits `text` into numbers, names and single characters.
static SmallVector<std::string> tokenize(StringRef text) {
  llvm::Regex token("^([0-9]+|[%#a-z_][a-z_0-9.]*)");
  SmallVector<std::string> tokens;
  for (; !text.empty(); text = text.drop_front(tokens.back().size())) {
    // The `x` between two sizes starts no name.
    SmallVector<StringRef> match;
    bool isLong =
        text.front() != 'x' && token.match(text.take_front(40), &match);
    tokens.emplace_back(isLong ? match.front() : text.take_front());
  }
  return tokens;
}

static std::string mutateLine(Random &random, StringRef line) {
  SmallVector<std::string> tokens = tokenize(line);
  SmallVector<std::string *> numbers, words, all;
  for (std::string &token : tokens) {
    (llvm::isDigit(token.front()) ? numbers : words).push_back(&token);
    if (token != " ")
      all.push_back(&token);
  }
  llvm::erase_if(words, [](std::string *word) { return word->size() == 1; });
  std::string &token = *random.pickFrom(all);
  switch (random.between(0, 7)) {
  case 0:
    token.clear();
    break;
  case 1:
    token += " " + *random.pickFrom(all);
    break;
  case 2:
    token = random.word({"?", "*", "-", "[]", "()", "{}", "inf", "1.5", "true",
                         "0x7FF0000000000001", "99999999999999999999", "\xff"});
    break;
  case 3:
    if (!words.empty())
      *random.pickFrom(words) = *random.pickFrom(words);
    break;
  default:
    *random.pickFrom(numbers.empty() ? all : numbers) =
        llvm::itostr(random.oneIn(2) ? random.between(0, 9) : random.extreme());
  }
  return llvm::join(tokens, "");
}

std::string mutateTokens(Random &random, StringRef text) {
  std::string result;
  for (StringRef line : llvm::split(text, '\n')) {
    std::string changed = line.str();
    if (line.contains("pool") && !line.contains('@'))
      for (int64_t left = random.pick({1, 1, 1, 3}); left > 0; --left)
        changed = mutateLine(random, changed);
    result += changed + "\n";
  }
  return result;
}

static Operation *pickPoolOp(Random &random, ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](PoolingOp op) { ops.push_back(op); });
  return random.pickFrom(ops);
}

/// A value for a clause, of the right kind or of a wrong one.
static Attribute drawValue(Random &random, MLIRContext *context) {
  Builder builder(context);
  auto number = [&] {
    return random.oneIn(2) ? random.between(0, 3) : random.extreme();
  };
  if (random.oneIn(4))
    return builder.getI64IntegerAttr(number());
  if (random.oneIn(3)) {
    SmallVector<int64_t> list(random.between(0, 4));
    std::generate(list.begin(), list.end(), number);
    return builder.getDenseI64ArrayAttr(list);
  }
  return parseAttribute(random.word({"unit",
                                     "true",
                                     "\"max\"",
                                     "[1, 1]",
                                     "{}",
                                     "f32",
                                     "3 : i32",
                                     "3 : ui64",
                                     "3 : i128",
                                     "3 : index",
                                     "2.0 : f32",
                                     "-0.0",
                                     "0xFFF8000000000001 : f64",
                                     "0x7FF0000000000000 : f64",
                                     "array<i32: 1, 1>",
                                     "dense<1> : vector<2xi64>",
                                     "#pool.kind<lp>",
                                     "#pool.layout<blocked>",
                                     "#pool.taps<valid>",
                                     "#pool.auto_pad<same_lower>",
                                     "#pool.index_encoding<window>"}),
                        context);
}

/// The clauses of `op`, with one dropped, added or changed.
static Attribute mutateClauses(Random &random, Operation *op) {
  MLIRContext *context = op->getContext();
  if (random.oneIn(20))
    return drawValue(random, context);
  NamedAttrList clauses(cast<DictionaryAttr>(op->getPropertiesAsAttribute()));
  StringRef segments = "operandSegmentSizes";
  if (clauses.get(segments) && random.oneIn(3)) {
    auto sizes =
        to_vector(cast<DenseI32ArrayAttr>(clauses.get(segments)).asArrayRef());
    --sizes[random.between(0, 3)];
    ++sizes[random.between(0, 3)];
    clauses.set(segments, DenseI32ArrayAttr::get(context, sizes));
  } else if (random.oneIn(3)) {
    clauses.erase(random.pickFrom(clauses.getAttrs()).getName());
  } else {
    clauses.set(random.oneIn(10)
                    ? StringAttr::get(context, "unknown")
                    : random.pickFrom(op->getName().getAttributeNames()),
                drawValue(random, context));
  }
  return clauses.getDictionary(context);
}

static void mutateOperands(Random &random, Operation *op) {
  SmallVector<Value> operands(op->getOperands());
  Value other = random.pickFrom(
      op->getParentOfType<FunctionOpInterface>().getArguments());
  auto *place = operands.begin() + random.between(1, operands.size()) - 1;
  if (random.oneIn(3))
    operands.erase(place);
  else if (random.oneIn(2))
    operands.insert(place, other);
  else
    *place = other;
  op->setOperands(operands);
}

std::string mutateGeneric(Random &random, ModuleOp module) {
  Operation *op = pickPoolOp(random, module);
  if (random.oneIn(4)) {
    mutateOperands(random, op);
    return printGeneric(module);
  }
  std::string text = printGeneric(module);
  std::string old = spell("<{0}>", op->getPropertiesAsAttribute());
  // Clauses may also stand among the attributes, where they take another path.
  return text.replace(
      text.find(old), old.size(),
      spell(random.oneIn(4) ? "{0}" : "<{0}>", mutateClauses(random, op)));
}

/// The places of all occurrences of `pattern`.
static SmallVector<size_t> findAll(StringRef bytes, StringRef pattern) {
  SmallVector<size_t> places;
  for (size_t at = bytes.find(pattern); at != StringRef::npos;
       at = bytes.find(pattern, at + 1))
    places.push_back(at);
  return places;
}

std::string mutateBytecode(Random &random, ModuleOp module) {
  Operation *op = pickPoolOp(random, module);
  Attribute clauses = op->getPropertiesAsAttribute();
  Attribute changed = random.oneIn(3) ? clauses : mutateClauses(random, op);
  auto *builtin = cast<BytecodeDialectInterface>(&clauses.getDialect());
  BytecodeWriterConfig config;
  config.attachAttributeCallback([&](Attribute attr, std::optional<StringRef> &,
                                     DialectBytecodeWriter &writer) {
    return attr == clauses ? builtin->writeAttribute(changed, writer)
                           : failure();
  });
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  (void)writeBytecodeToFile(module, stream, config);
  if (changed != clauses)
    return bytes;

  if (random.oneIn(4)) {
    // The section of a dialect's version: its number, a size of 1, version 1.
    bytes[bytes.find("\x07\x03\x03") + 2] = char(random.between(0, 255));
    return bytes;
  }
  // The dialect's attributes are stored as text that ends in a zero.
  size_t begin = random.pickFrom(findAll(bytes, "#pool."));
  size_t end = bytes.find('\0', begin);
  bytes[random.between(begin + strlen("#pool."), end - 1)] =
      random.pickFrom(StringRef("0189-,=<>ax \xff"));
  return bytes;
}

} // namespace poolir::fuzz
