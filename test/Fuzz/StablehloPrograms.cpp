//===- StablehloPrograms.cpp - Programs around StableHLO's pooling --------===//
//
// The dialect is not registered, so no verifier stands between these programs,
// or their mutations, and the importer.
//
//===----------------------------------------------------------------------===//

#include "Programs.h"
#include "Spelling.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace llvm;

namespace poolir::fuzz {

namespace {
class Writer {
public:
  explicit Writer(Random &random)
      : random(random), function(random), element(drawElement(random)),
        scalar("tensor<" + element + ">"),
        spec(Kind::Max,
             random.pick({Layout::ChannelsFirst, Layout::ChannelsLast}),
             random.between(1, 3)) {
    for (unsigned axis = 0; axis < spec.spatialRank; ++axis)
      spec.windows.push_back(drawWindow(random));
    image = drawImage(random, spec);
  }

  std::string write() {
    auto part = random.pick({&Writer::reduce, &Writer::reduceWindow,
                             &Writer::reduceWindow, &Writer::selectAndScatter});
    return function.finish(neighbours((this->*part)()));
  }

private:
  Operand op(StringRef name, ArrayRef<Operand> operands, const Twine &rest,
             std::string type) {
    auto [names, types] = spellOperands(operands);
    std::string text = spell("\"stablehlo.{0}\"({1}) {2} : ({3}) -> {4}", name,
                             names, rest.str(), types, type);
    return function.define(text, std::move(type));
  }
  std::string typeOf(ArrayRef<int64_t> sizes) {
    return function.type(sizes, element);
  }
  Operand constant(const std::string &value) {
    return op("constant", {},
              spell("<{{value = dense<{0}> : {1}}>", value, scalar), scalar);
  }
  Operand start() {
    if (!isFloat(element) || random.oneIn(4))
      return function.constant(element, scalar);
    return constant("0.0");
  }
  Operand spread(const Operand &value, const std::string &type) {
    return op("broadcast_in_dim", value,
              "<{broadcast_dimensions = array<i64>}>", type);
  }
  std::string region(StringRef name, StringRef attributes, StringRef result) {
    return spell(
        "{{ ^bb0(%a: {0}, %b: {0}):\n    %r = \"stablehlo.{1}\"(%a, %b) "
        "{2} : ({0}, {0}) -> {3}\n    \"stablehlo.return\"(%r) : ({3}) "
        "-> () }",
        scalar, name, attributes, result);
  }
  std::string combiner() {
    return region(
        random.word({"add", "add", "add", "maximum", "minimum", "multiply"}),
        "", scalar);
  }
  /// Some elementwise ops on `x`, which keep its type.
  Operand neighbours(Operand x) {
    while (random.oneIn(2))
      x = neighbour(x);
    return x;
  }
  Operand neighbour(const Operand &x) {
    auto holding = [&](StringRef other) {
      return StringRef(x.type).rsplit('x').first.str() + "x" + other.str() +
             ">";
    };
    auto other = [&] {
      return random.oneIn(2) ? function.argument(x.type)
                             : spread(start(), x.type);
    };
    switch (random.between(0, 4)) {
    case 0:
      return op(
          random.word({"abs", "negate", "tanh", "logistic", "sign", "not"}), x,
          "", x.type);
    case 1:
      return op("convert", op("convert", x, "", holding(drawElement(random))),
                "", x.type);
    case 2:
      return op(
          "select",
          {op("compare", {x, other()}, direction(), holding("i1")), x, other()},
          "", x.type);
    case 3:
      return op("clamp", {start(), x, other()}, "", x.type);
    default:
      return op(random.word({"add", "maximum", "divide", "remainder", "power"}),
                {x, other()}, "", x.type);
    }
  }
  /// An image, which may be computed in another order of dimensions.
  Operand drawInput() {
    if (!random.oneIn(4))
      return neighbours(function.argument(typeOf(image)));
    Sizes order = to_vector(reverse(seq<int64_t>(image.size())));
    std::string rest =
        spell("<{{permutation = array<i64: {0}>}>", spellList(order));
    Operand x = function.argument(typeOf(image));
    Operand turned =
        op("transpose", x, rest, typeOf(to_vector(reverse(image))));
    return op("transpose", neighbours(turned), rest, x.type);
  }
  std::string direction() {
    return spell(
        "<{{comparison_direction = #stablehlo<comparison_direction {0}>}>",
        random.word({"GE", "GE", "LE", "GT", "EQ"}));
  }
  Window windowOf(unsigned dim) {
    std::optional<unsigned> axis = spec.axisOf(dim);
    return axis ? spec.windows[*axis] : Window();
  }
  std::string list(int64_t Window::*field) {
    SmallVector<Window> windows;
    for (unsigned dim = 0; dim < spec.rank(); ++dim)
      windows.push_back(windowOf(dim));
    return "array<i64: " + spellList(windows, field) + ">";
  }
  std::string windowAttributes() {
    SmallVector<std::string> pads;
    for (unsigned dim = 0; dim < spec.rank(); ++dim)
      pads.push_back(
          spell("[{0}, {1}]", windowOf(dim).padBegin, windowOf(dim).padEnd));
    return spell("window_dimensions = {0}, window_strides = {1}, padding = "
                 "dense<[{2}]> : tensor<{3}x2xi64>",
                 list(&Window::kernel), list(&Window::stride), join(pads, ", "),
                 spec.rank());
  }

  Operand reduce() {
    Sizes dims, kept;
    for (auto [dim, size] : enumerate(image))
      if (bool(spec.axisOf(dim)) != random.rarely())
        dims.push_back(dim);
      else
        kept.push_back(size);
    Operand input = drawInput();
    Operand result = op("reduce", {input, start()},
                        spell("<{{dimensions = array<i64: {0}>}> ({1})",
                              spellList(dims), combiner()),
                        typeOf(kept));
    if (random.oneIn(2))
      return result;
    return op("divide",
              {result, spread(function.constant(element, scalar), result.type)},
              "", result.type);
  }

  Operand reduceWindow() {
    Sizes spreads(image.size(), 1), dilated = image;
    bool isGradient = random.oneIn(4);
    for (auto [axis, window] : enumerate(spec.windows)) {
      unsigned dim = spec.firstSpatialDim() + axis;
      if (isGradient)
        std::swap(spreads[dim], window.stride);
      dilated[dim] = (image[dim] - 1) * spreads[dim] + 1;
      if (random.oneIn(8))
        (random.oneIn(2) ? window.padBegin : window.padEnd) = -1;
    }
    std::string type = typeOf(inferPooledShape(spec, dilated));
    std::string rest = spell("<{{{0}, window_dilations = {1}, base_dilations = "
                             "array<i64: {2}>}> ({3})",
                             windowAttributes(), list(&Window::dilation),
                             spellList(spreads), combiner());
    Operand input = drawInput(), first = start();
    Operand result = op("reduce_window", {input, first}, rest, type);
    if (!isFloat(element) || random.oneIn(2))
      return result;
    Operand ones = spread(constant("1.0"), input.type);
    return op("divide",
              {result, op("reduce_window", {ones, first}, rest, type)}, "",
              type);
  }

  Operand selectAndScatter() {
    for (Window &window : spec.windows)
      window.dilation = 1;
    Operand input = function.argument(typeOf(image));
    Operand gradient = function.argument(typeOf(inferPooledShape(spec, image)));
    std::string rest =
        spell("<{{{0}}> ({1}, {2})", windowAttributes(),
              region("compare", direction(), "tensor<i1>"), combiner());
    return op("select_and_scatter", {input, gradient, start()}, rest,
              input.type);
  }

  Random &random;
  Function function;
  std::string element, scalar;
  PoolSpec spec;
  Sizes image;
};
} // namespace

std::string drawStablehloProgram(Random &random) {
  return Writer(random).write();
}

} // namespace poolir::fuzz
