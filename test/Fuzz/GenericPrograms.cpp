//===- GenericPrograms.cpp - Programs around linalg.generic poolings ------===//

#include "Programs.h"
#include "Spelling.h"

using namespace llvm;

namespace poolir::fuzz {

namespace {
/// The loops of a generic op, and how its three operands are indexed.
struct Nest {
  /// Adds a loop of `extent` steps, unless a unit one is folded away. Gives its
  /// term in an index of the input.
  std::string addLoop(Random &random, bool isTap, int64_t extent,
                      int64_t step) {
    if (extent == 1 && random.oneIn(2))
      return "0";
    std::string name = spell("d{0}", loops.size());
    loops.insert(loops.begin() + random.between(0, loops.size()),
                 {name, isTap ? "\"reduction\"" : "\"parallel\""});
    size_t place = (isTap ? window : result).size();
    if (random.oneIn(6))
      place = random.between(0, place);
    (isTap ? window : result)
        .insert((isTap ? window : result).begin() + place, name);
    (isTap ? kernel : pooled)
        .insert((isTap ? kernel : pooled).begin() + place, extent);
    return spell("{0} * {1}", name, step);
  }
  std::string spellMap(ArrayRef<std::string> indices) const {
    return spell("affine_map<({0}) -> ({1})>", spellOperands(loops).first,
                 join(indices, ", "));
  }

  SmallVector<Operand> loops;
  SmallVector<std::string> input, window, result;
  Sizes image, kernel, pooled;
};
} // namespace

static Nest drawNest(Random &random, const PoolSpec &spec, bool isGlobal) {
  Nest nest;
  for (unsigned dim = 0; dim < spec.rank(); ++dim) {
    int64_t outputs = random.size(1, 4, kMaxExtent);
    Window window;
    if (spec.axisOf(dim))
      window =
          isGlobal ? Window{std::exchange(outputs, 1)} : drawWindow(random);
    std::string index = "0";
    if (!isGlobal || !spec.axisOf(dim))
      index = nest.addLoop(random, false, outputs, window.stride);
    if (spec.axisOf(dim))
      index +=
          " + " + nest.addLoop(random, true, window.kernel, window.dilation);
    int64_t offset = random.rarely() ? 1 : 0;
    nest.input.push_back(spell("{0} + {1}", index, offset));
    bool hasSurplus = !isGlobal && spec.axisOf(dim) && random.oneIn(4);
    nest.image.push_back((outputs - 1) * window.stride + window.span() +
                         offset + (hasSurplus ? random.between(1, 4) : 0));
  }
  return nest;
}

static std::string drawBody(Random &random, StringRef element) {
  bool isReal = isFloat(element);
  std::string operands = random.word({"%tap, %acc", "%acc, %tap"});
  if (random.oneIn(5))
    return spell(
        "%c = arith.{0}, {1} : {2}\n    %r = arith.select %c, {3} : {2}",
        isReal ? random.word({"cmpf ogt", "cmpf ule", "cmpf oeq"})
               : random.word({"cmpi sgt", "cmpi ult", "cmpi ne"}),
        operands, element, random.word({"%tap, %acc", "%acc, %tap"}));
  return spell("%r = arith.{0} {1} : {2}",
               isReal ? random.word({"addf", "addf", "maximumf", "minimumf",
                                     "maxnumf", "mulf"})
                      : random.word({"addi", "maxsi", "minsi", "maxui"}),
               operands, element);
}

/// A transposition to a random order, which rarely leaves an image.
static Operand transpose(Random &random, Function &function,
                         const Operand &input, ArrayRef<int64_t> sizes,
                         StringRef element) {
  Sizes order, moved;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    order.insert(order.begin() + random.between(0, dim), dim);
  for (int64_t dim : order)
    moved.push_back(sizes[dim]);
  Operand target = function.argument(function.type(moved, element));
  return function.define(
      spell(
          "linalg.transpose ins({0} : {1}) outs({2} : {3}) permutation = [{4}]",
          input.name, input.type, target.name, target.type, spellList(order)),
      target.type);
}

std::string drawGenericProgram(Random &random) {
  PoolSpec spec(Kind::Max,
                random.pick({Layout::ChannelsFirst, Layout::ChannelsLast,
                             Layout::Blocked}),
                random.between(1, 3));
  bool isGlobal = random.oneIn(4);
  Nest nest = drawNest(random, spec, isGlobal);
  Function function(random);
  std::string element = drawElement(random);
  SmallVector<Operand> inputs = {
      !isGlobal && random.oneIn(2)
          ? function.padded(nest.image, element, spec)
          : function.argument(function.type(nest.image, element))};
  bool isNorm = isFloat(element) && random.oneIn(5);
  if (isNorm)
    inputs[0] = function.define(
        spell("arith.mulf {0}, {0} : {1}", inputs[0].name, inputs[0].type),
        inputs[0].type);
  std::string maps = nest.spellMap(nest.input), arguments = "%tap: " + element;
  if (!isGlobal) {
    inputs.push_back(function.argument(function.type(nest.kernel, element)));
    maps += ", " + nest.spellMap(nest.window);
    arguments += ", %unused: " + element;
  }
  std::string type = function.type(nest.pooled, element);
  auto [names, types] = spellOperands(inputs);
  Operand result = function.define(
      spell(
          "linalg.generic {{indexing_maps = [{0}, {1}], iterator_types = [{2}]}"
          " ins({3} : {4}) outs({5} : {6}) {{\n  ^bb0({7}, %acc: {8}):\n"
          "    {9}\n    linalg.yield %r : {8}\n  } -> {6}",
          maps, nest.spellMap(nest.result), spellOperands(nest.loops).second,
          names, types, drawUniform(random, function, type, element).name, type,
          arguments, element, drawBody(random, element)),
      type);
  if (isFloat(element) && random.oneIn(2))
    result = function.define(
        spell("arith.divf {0}, {1} : {2}", result.name,
              drawUniform(random, function, type, element).name, type),
        type);
  if (isNorm)
    result =
        function.define(spell("math.sqrt {0} : {1}", result.name, type), type);
  if (!nest.pooled.empty() && random.oneIn(4))
    result = transpose(random, function, result, nest.pooled, element);
  return function.finish(result);
}

} // namespace poolir::fuzz
