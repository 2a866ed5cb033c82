//===- Plan.cpp - Reading, writing and checking a plan --------------------===//
//
// Bytecode holds the attribute as text, so this one parser serves both forms,
// and it is the only code that meets the plans of other releases.
//
//===----------------------------------------------------------------------===//

#include "poolir/Dialect/Pool/IR/PoolSpec.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace poolir;

namespace {
/// A field's name, and the range that a number may have.
struct Field {
  StringLiteral name;
  int64_t low = 0, high = kMaxExtent;
};

/// A value as it was written: a word, or else a number.
struct Written {
  SMLoc place;
  std::string word;
  int64_t number = 0;
};
} // namespace

/// Calls `visit` with each field and the pointer to its member.
template <typename Visitor>
static void forEachField(Visitor visit) {
  visit(Field{"strategy"}, &Plan::strategy);
  visit(Field{"lanes"}, &Plan::lanes);
  visit(Field{"width", 1, 256}, &Plan::width);
  visit(Field{"planes", 0, 64}, &Plan::planes);
  visit(Field{"unroll", 1, 16}, &Plan::unroll);
  visit(Field{"rows", 1, 16}, &Plan::rows);
  visit(Field{"columns", 1, 16}, &Plan::columns);
  visit(Field{"taps", 1, 32}, &Plan::taps);
  visit(Field{"unrolled_steps", 1, 16}, &Plan::unrolledSteps);
  visit(Field{"unrolled_depth"}, &Plan::unrolledDepth);
  visit(Field{"joint_rows"}, &Plan::jointRows);
  visit(Field{"phases", 1, 32}, &Plan::phases);
  visit(Field{"run", 1, 256}, &Plan::run);
  visit(Field{"line"}, &Plan::line);
  visit(Field{"optimistic"}, &Plan::optimistic);
  visit(Field{"widened"}, &Plan::widened);
  visit(Field{"merged"}, &Plan::merged);
  visit(Field{"peeled"}, &Plan::peeled);
  visit(Field{"row_tile"}, &Plan::rowTile);
  visit(Field{"column_tile"}, &Plan::columnTile);
  visit(Field{"channel_tile"}, &Plan::channelTile);
  visit(Field{"task_bytes"}, &Plan::taskBytes);
  visit(Field{"part_taps"}, &Plan::partTaps);
  visit(Field{"prefetch"}, &Plan::prefetch);
  visit(Field{"streaming"}, &Plan::streaming);
  visit(Field{"masked"}, &Plan::masked);
  visit(Field{"scalable"}, &Plan::scalable);
  visit(Field{"native_max"}, &Plan::nativeMax);
  visit(Field{"native_f16"}, &Plan::nativeF16);
  visit(Field{"native_fma"}, &Plan::nativeFma);
  visit(Field{"native_f16_max"}, &Plan::nativeF16Max);
  visit(Field{"native_bf16"}, &Plan::nativeBF16);
}

static bool isRequired(const Field &field) {
  return field.name == "strategy" || field.name == "lanes";
}

static std::string spell(int64_t number) { return std::to_string(number); }
static std::string spell(bool flag) { return flag ? "true" : "false"; }
template <typename Enum>
static std::string spell(Enum value) {
  return stringifyEnum(value).str();
}

template <typename T>
static std::optional<T> interpret(const Written &value) {
  if constexpr (std::is_enum_v<T>)
    return symbolizeEnum<T>(value.word);
  else if constexpr (std::is_same_v<T, bool>)
    return llvm::StringSwitch<std::optional<bool>>(value.word)
        .Case("true", true)
        .Case("false", false)
        .Default(std::nullopt);
  else
    return value.word.empty() ? std::optional(value.number) : std::nullopt;
}

bool poolir::operator==(const Plan &a, const Plan &b) {
  bool isEqual = true;
  forEachField([&](Field, auto member) { isEqual &= a.*member == b.*member; });
  return isEqual;
}

llvm::hash_code poolir::hash_value(const Plan &plan) {
  llvm::hash_code hash(0);
  forEachField([&](Field, auto member) {
    hash = llvm::hash_combine(hash, plan.*member);
  });
  return hash;
}

raw_ostream &poolir::operator<<(raw_ostream &stream, const Plan &plan) {
  llvm::ListSeparator comma;
  forEachField([&](Field field, auto member) {
    if (isRequired(field) || plan.*member != Plan().*member)
      stream << comma << field.name << " = " << spell(plan.*member);
  });
  return stream;
}

LogicalResult poolir::verifyPlan(const Plan &plan,
                                 function_ref<InFlightDiagnostic()> emitError) {
  std::string fault;
  forEachField([&](Field field, auto member) {
    auto value = int64_t(plan.*member);
    if (fault.empty() && (value < field.low || value > field.high))
      fault = ("'" + field.name + "' from " + Twine(field.low) + " to " +
               Twine(field.high) + ", found " + Twine(value))
                  .str();
  });
  if (fault.empty() && !llvm::isPowerOf2_64(plan.width * plan.unroll))
    fault = "powers of two for 'width' and 'unroll', found " +
            spell(plan.width) + " and " + spell(plan.unroll);
  if (!fault.empty() && emitError)
    emitError() << "expected " << fault;
  return success(fault.empty());
}

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               std::optional<Plan> plan,
                               std::optional<Strategy> hint) {
  if (plan && hint)
    return emitError() << "expected a plan or a hint, found both";
  return plan ? verifyPlan(*plan, emitError) : success();
}

void PlanAttr::print(AsmPrinter &printer) const {
  raw_ostream &stream = printer.getStream() << '<';
  if (std::optional<Plan> plan = getPlan())
    stream << *plan << ", version = " << Plan::kVersion;
  else if (std::optional<Strategy> hint = getHint())
    stream << "strategy = " << spell(*hint);
  stream << '>';
}

using Pairs = llvm::MapVector<StringRef, Written>;

static ParseResult parsePairs(AsmParser &parser, Pairs &pairs) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::LessGreater, [&]() -> ParseResult {
        StringRef key, word;
        Written value{parser.getCurrentLocation(), {}};
        if (parser.parseKeyword(&key) || parser.parseEqual() ||
            (parser.parseOptionalKeyword(&word) &&
             parser.parseInteger(value.number)))
          return failure();
        value.word = word;
        if (!pairs.insert({key, value}).second)
          return parser.emitError(value.place)
                 << "expected '" << key << "' once, found it twice";
        return success();
      });
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  Pairs pairs;
  if (parsePairs(parser, pairs))
    return {};
  if (interpret<int64_t>(pairs.lookup("version")) != Plan::kVersion)
    return get(parser.getContext(), std::nullopt,
               interpret<Strategy>(pairs.lookup("strategy")));
  pairs.erase("version");

  Plan plan;
  bool hasFailed = false;
  auto refuse = [&](SMLoc place, const Twine &message) {
    if (!std::exchange(hasFailed, true))
      parser.emitError(place, "expected " + message);
  };
  forEachField([&](Field field, auto member) {
    auto *found = pairs.find(field.name);
    if (found == pairs.end()) {
      if (isRequired(field))
        refuse(start, "'" + field.name + "' in a plan, found none");
      return;
    }
    const Written &value = found->second;
    if (auto read = interpret<std::decay_t<decltype(plan.*member)>>(value))
      plan.*member = *read;
    else
      refuse(value.place,
             "a value of '" + field.name + "' such as " + spell(plan.*member) +
                 ", found " +
                 (value.word.empty() ? spell(value.number) : value.word));
    pairs.erase(found);
  });
  for (const auto &[key, value] : pairs)
    refuse(value.place, "a field of a plan, found '" + key + "'");
  if (hasFailed)
    return {};
  return parser.getChecked<PlanAttr>(start, parser.getContext(),
                                     std::optional(plan),
                                     std::optional<Strategy>());
}
