//===- PoolPrograms.cpp - Programs around the ops of the pool dialect -----===//

#include "Programs.h"
#include "Spelling.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace llvm;

namespace poolir::fuzz {

static std::string spellRule(SizeRule rule) {
  constexpr const char *kClauses[] = {
      "", " rounding = ceil", " rounding = ceil_keep", " auto_pad = same_upper",
      " auto_pad = same_lower"};
  return kClauses[int(rule)];
}

static std::string drawPlan(Random &random) {
  std::string plan =
      spell("strategy = {0}, lanes = {1}, width = {2}",
            stringifyStrategy(
                Strategy(random.between(0, getMaxEnumValForStrategy()))),
            random.word({"channels", "channels", "width", "taps"}),
            1 << random.between(0, random.rarely() ? 8 : 4));
  if (random.oneIn(3))
    plan += spell(", unroll = {0}", random.rarely() ? 16 : random.pick({2, 4}));
  for (StringRef field :
       {"rows", "columns", "taps", "phases", "unrolled_steps", "planes", "run"})
    if (random.oneIn(5))
      plan += spell(", {0} = {1}", field, random.size(1, 4, 16));
  for (StringRef field : {"row_tile", "column_tile", "channel_tile",
                          "task_bytes", "prefetch", "part_taps"})
    if (!random.oneIn(3))
      plan += spell(", {0} = {1}", field, random.size(0, 40, kMaxExtent));
  for (StringRef field : {"streaming", "optimistic", "scalable", "native_max",
                          "native_f16", "unrolled_depth", "joint_rows",
                          "masked", "widened", "merged", "native_fma"})
    if (random.oneIn(5))
      plan += spell(", {0} = true", field);
  if (random.oneIn(3))
    plan += spell(", line = {0}", random.word({"first", "sparse"}));
  if (!random.oneIn(8))
    plan += spell(", version = {0}", Plan::kVersion);
  return "#pool.plan<" + plan + ">";
}

namespace {
class PoolProgram {
public:
  explicit PoolProgram(Random &random);
  std::string finish();

private:
  /// Mostly adds a clause only where it `applies`.
  void maybe(bool applies, const Twine &clause) {
    if (applies ? random.oneIn(3) : random.rarely() && random.oneIn(10))
      clauses += (" " + clause).str();
  }
  void addWindows();
  void addValueClauses();
  std::string addIndexEncoding();
  Operand destination(ArrayRef<int64_t> sizes, StringRef element);
  Operand sizedDestination(const Operand &input);
  std::string drawBody(StringRef name, ArrayRef<int64_t> sizes);
  SmallVector<Operand> addOp(StringRef head, ArrayRef<Operand> destinations);
  SmallVector<Operand> addForward(StringRef head, StringRef indexType);

  Random &random;
  Function function;
  Direction direction;
  PoolSpec spec;
  /// A forward op's `result` is its `element`, or that of an integer sum.
  std::string element, result, clauses;
  /// The prologue and the epilogue of the next op, if it is a `pool.fused`.
  std::string bodies;
  Sizes image, pooled;
};
} // namespace

PoolProgram::PoolProgram(Random &random)
    : random(random), function(random),
      direction(random.pick({Direction::Forward, Direction::Forward,
                             Direction::Forward, Direction::Gradient,
                             Direction::Gradient, Direction::Unpool})),
      spec(Kind(random.between(0, getMaxEnumValForKind())),
           Layout(random.between(0, getMaxEnumValForLayout())),
           random.pick({2U, 2U, 2U, 3U})),
      element(drawElement(random)) {
  function.onMemrefs = random.oneIn(2);
  if (direction == Direction::Unpool)
    spec.kind = Kind::Max;
  if (direction == Direction::Gradient && !isFloat(element) && !random.rarely())
    element = "f32";
  if (!random.oneIn(4))
    addWindows();
  image = drawImage(random, spec);
  pooled = inferPooledShape(spec, image);
  for (unsigned axis = 0; spec.isAdaptive() && axis < spec.spatialRank; ++axis)
    pooled[spec.firstSpatialDim() + axis] =
        random.size(1, random.pick({1, 7}), kMaxExtent);
  if (spec.selects() && !isFloat(element) && random.oneIn(3))
    element = random.word({"i1", "i64"});
  result = element;
  if (spec.kind == Kind::Avg && !isFloat(element) && random.oneIn(3)) {
    result = random.word({"i16", "i32", "i64"});
    clauses += " divisor = 1";
  }
  if (direction != Direction::Unpool)
    addValueClauses();
  if (random.oneIn(4))
    clauses += " plan = " + drawPlan(random);
  if (random.rarely())
    clauses += " {note}";
}

void PoolProgram::addWindows() {
  auto rule = SizeRule(random.oneIn(2) ? 0 : random.between(1, 4));
  for (unsigned axis = 0; axis < spec.spatialRank; ++axis)
    spec.windows.emplace_back(drawWindow(random)).rule = rule;
  auto add = [&](StringRef name, int64_t Window::*field) {
    clauses += spell(" {0} = [{1}]", name, spellList(spec.windows, field));
  };
  add("kernel", &Window::kernel);
  add("strides", &Window::stride);
  add("dilations", &Window::dilation);
  if (!spec.windows.front().isSame()) {
    add("pad_begin", &Window::padBegin);
    add("pad_end", &Window::padEnd);
  }
  clauses += spellRule(rule);
}

void PoolProgram::addValueClauses() {
  bool real = isFloat(element);
  maybe(!spec.selects() && result == element,
        "divisor = " + (random.oneIn(2)
                            ? random.word({"valid", "padded", "kernel"})
                            : itostr(random.size(1, 9, 1LL << 31) *
                                     random.pick({1, 1, -1}))));
  maybe(spec.kind == Kind::Lp && real,
        "p = " + random.word({"1", "3", "0.5", "2.5", "1.0e-320", "1.0e300"}));
  maybe(real, "nan = ignore");
  auto has = [&](StringRef clause) {
    return StringRef(clauses).contains(clause);
  };
  maybe(!spec.selects() && has("ignore"),
        "min_count = " + itostr(random.size(0, 9, kMaxExtent)));
  auto drawValue = [&] {
    return real ? random.word({"-inf", "nan", "-nan", "-0.0", "1.0e300", "7",
                               "-9223372036854775808"})
                : itostr(random.size(0, 9, 128));
  };
  maybe(true, "empty_value = " + drawValue());
  maybe(!spec.isAdaptive(),
        "pad_mode = " + stringifyPadMode(PadMode(
                            random.between(0, getMaxEnumValForPadMode()))));
  maybe(has("constant"), "pad_value = " + drawValue());
  bool quantizes = !real && direction == Direction::Forward;
  maybe(quantizes, "unsigned");
  for (StringRef name : {"input_zero_point", "output_zero_point"})
    maybe(quantizes, name + " = " + itostr(random.size(0, 127, 1LL << 32)));
  maybe(quantizes, spell("scale = [{0}, {1}]", random.size(1, 300, 1LL << 31),
                         random.between(0, random.pick({8, 62}))));
  maybe(quantizes, "int_rounding = " + random.word({"half_even", "toward_zero",
                                                    "double_round"}));
}

/// Gives the element type of the indices.
std::string PoolProgram::addIndexEncoding() {
  if (!spec.isAdaptive() && random.oneIn(3)) {
    clauses.insert(0, " index_encoding = window");
    return spec.kernelTaps() <= 255 ? "i8" : "i32";
  }
  clauses.insert(0, " index_encoding = " + random.word({"plane", "tensor"}));
  return random.rarely() ? drawElement(random) : random.word({"i32", "i64"});
}

Operand PoolProgram::destination(ArrayRef<int64_t> sizes, StringRef element) {
  std::string type = function.type(sizes, element);
  if (StringRef(type).contains('?') || random.oneIn(2))
    return function.array(sizes, element);
  return function.define(
      (function.onMemrefs ? "memref.alloc() : " : "tensor.empty() : ") + type,
      type);
}

/// A tensor whose spatial sizes come from pool.output_size.
Operand PoolProgram::sizedDestination(const Operand &input) {
  std::string type = "tensor<";
  SmallVector<std::string> sizes;
  for (auto [dim, size] : enumerate(pooled)) {
    std::optional<unsigned> axis = spec.axisOf(dim);
    type += axis ? "?x" : itostr(size) + "x";
    if (!axis)
      continue;
    auto index = [&](const std::string &op) {
      return function.define(op, "index").name;
    };
    const Window &window = spec.windows[*axis];
    std::string op = spell(
        "pool.output_size {0} kernel = {1} stride = {2} dilation = {3}{4}",
        index(random.rarely()
                  ? spell("arith.constant {0} : index", random.extreme())
                  : spell("tensor.dim {0}, {1} : {2}", input.name,
                          index(spell("arith.constant {0} : index", dim)),
                          input.type)),
        window.kernel, window.stride, window.dilation, spellRule(window.rule));
    if (!window.isSame())
      op += spell(" pad_begin = {0} pad_end = {1}", window.padBegin,
                  window.padEnd);
    sizes.push_back(index(op));
  }
  type += result + ">";
  return function.define(
      spell("tensor.empty({0}) : {1}", join(sizes, ", "), type), type);
}

static std::string spellGroup(StringRef keyword, ArrayRef<Operand> operands) {
  auto [names, types] = spellOperands(operands);
  return spell(" {0}({1} : {2})", keyword, names, types);
}

/// Arithmetic on the element, a coordinate, and an operand with some of
/// `sizes`.
std::string PoolProgram::drawBody(StringRef name, ArrayRef<int64_t> sizes) {
  Sizes kept;
  SmallVector<std::string> dims, results;
  for (auto [dim, size] : enumerate(sizes)) {
    dims.push_back(spell("d{0}", dim));
    if (random.oneIn(2))
      continue;
    kept.push_back(random.oneIn(5) ? 1 : size);
    results.push_back(kept.back() == size ? dims.back() : "0");
  }
  Operand operand = function.array(kept, element);
  bool real = isFloat(element);
  std::string code = spell("%c = {0} %n : i64 to {1}\n",
                           real ? "arith.sitofp" : "arith.trunci", element);
  code += spell("%d = {0} %a, %b : {1}\n",
                real ? random.word({"arith.mulf", "arith.maximumf",
                                    "arith.divf", "math.powf"})
                     : random.word({"arith.addi", "arith.minui", "arith.shli"}),
                element);
  code += spell(
      "%e = {0} %d : {1}\n",
      real ? random.word({"math.exp", "math.tanh", "math.sqrt", "math.log"})
           : "math.absi",
      element);
  code += spell("%f = {0} %e, %c : {1}\n", real ? "arith.subf" : "arith.subi",
                element);
  return spell(
      " {0}({1} : {2} at affine_map<({3}) -> ({4})>) {{\n"
      "^bb0(%a: {5}, %b: {5}):\n%i = pool.index {6}\n"
      "%n = arith.index_cast %i : index to i64\n{7}pool.yield {8} : {5}\n}",
      name, operand.name, operand.type, join(dims, ", "), join(results, ", "),
      element, random.between(0, int64_t(sizes.size()) - 1), code,
      random.word({"%b", "%d", "%d", "%e", "%f"}));
}

/// Gives the op's results.
SmallVector<Operand> PoolProgram::addOp(StringRef head,
                                        ArrayRef<Operand> destinations) {
  std::string op =
      head.str() + spellGroup("outs", destinations) + std::exchange(bodies, "");
  if (function.onMemrefs) {
    function.body += "  " + op + "\n";
    return {};
  }
  return function.defineAll(op + " -> " + spellOperands(destinations).second,
                            destinations);
}

SmallVector<Operand> PoolProgram::addForward(StringRef head,
                                             StringRef indexType) {
  bool onTensors = !function.onMemrefs;
  Operand input = onTensors && random.oneIn(4)
                      ? function.padded(image, element, spec)
                      : function.array(image, element);
  SmallVector<Operand> destinations = {onTensors && !spec.isAdaptive() &&
                                               random.oneIn(5)
                                           ? sizedDestination(input)
                                           : destination(pooled, result)};
  if (image == pooled && random.oneIn(3))
    destinations = {input};
  if (!indexType.empty())
    destinations.push_back(destination(pooled, indexType));
  SmallVector<Operand> results =
      addOp(head.str() + spellGroup("ins", input), destinations);
  // A consumer, for tiling to fuse with.
  if (onTensors && random.oneIn(4))
    results.front() =
        addOp(spell("pool.pool{0}d max {1} kernel = [{2}] strides = [{2}]{3}",
                    spec.spatialRank, stringifyLayout(spec.layout),
                    spellList(Sizes(spec.spatialRank, 1)),
                    spellGroup("ins", results.front())),
              destination(pooled, result))
            .front();
  return results;
}

std::string PoolProgram::finish() {
  bool unpools = direction == Direction::Unpool;
  std::string indexType;
  if (unpools || (spec.selects() && random.oneIn(2)))
    indexType = addIndexEncoding();
  StringRef prefix = unpools ? "un" : spec.isAdaptive() ? "adaptive_" : "";
  std::string head =
      spell("pool.{0}pool{1}d{2} {3} {4}{5}", prefix, spec.spatialRank,
            direction == Direction::Gradient ? "_grad" : "",
            unpools ? "" : stringifyKind(spec.kind),
            stringifyLayout(spec.layout), clauses);
  if (!unpools && random.oneIn(3) && result == element) {
    head.replace(0, StringRef("pool.").size(), "pool.fused ");
    bool isForward = direction == Direction::Forward;
    if (!random.oneIn(3))
      bodies += drawBody("prologue", isForward ? image : pooled);
    if (!random.oneIn(3))
      bodies += drawBody("epilogue", isForward ? pooled : image);
  }
  if (direction == Direction::Forward)
    return function.finish(addForward(head, indexType));

  SmallVector<Operand> inputs = {function.array(pooled, element)};
  if (unpools)
    inputs.push_back(function.array(pooled, indexType));
  head += spellGroup("ins", inputs);
  if (!unpools &&
      ((indexType.empty() &&
        (spec.kind != Kind::Avg || StringRef(clauses).contains("ignore"))) ||
       random.oneIn(4)))
    head += spellGroup("input", function.array(image, element));
  if (!unpools && !indexType.empty())
    head += spellGroup("indices", function.array(pooled, indexType));
  return function.finish(addOp(head, destination(image, element)));
}

std::string drawPoolProgram(Random &random) {
  return PoolProgram(random).finish();
}

} // namespace poolir::fuzz
