//===- ForeignPrograms.cpp - Programs around TOSA's and linalg's pooling --===//

#include "Programs.h"
#include "Spelling.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace llvm;

namespace poolir::fuzz {

std::string drawTosaProgram(Random &random) {
  PoolSpec spec(Kind::Max, Layout::ChannelsLast,
                {drawWindow(random), drawWindow(random)});
  Sizes pads;
  for (Window &window : spec.windows) {
    window.dilation = 1;
    for (int64_t *pad : {&window.padBegin, &window.padEnd})
      pads.push_back(*pad = minOf(*pad, window.kernel - 1));
  }
  // TOSA's last window must end with the padded input.
  Sizes image = drawImage(random, spec);
  for (auto [axis, window] : enumerate(spec.windows))
    image[1 + axis] -=
        (image[1 + axis] + window.padBegin + window.padEnd - window.kernel) %
        window.stride;

  Function function(random);
  std::string element = drawElement(random);
  auto type = [&](ArrayRef<int64_t> sizes) {
    return random.rarely() ? "tensor<*x" + element + ">"
                           : function.type(sizes, element);
  };
  SmallVector<Operand> operands = {function.argument(type(image))};
  bool averages = random.oneIn(2);
  std::string zeroType = "tensor<1x" + element + ">";
  while (averages && operands.size() < 3) {
    std::string zero = isFloat(element)  ? "0.0"
                       : element == "i8" ? itostr(random.between(-128, 127))
                                         : "0";
    operands.push_back(
        random.rarely()
            ? function.argument(zeroType)
            : function.define(spell("\"tosa.const\"() {{values = dense<{0}> : "
                                    "{1}} : () -> {1}",
                                    zero, zeroType),
                              zeroType));
  }
  auto [names, types] = spellOperands(operands);
  std::string result = type(inferPooledShape(spec, image));
  return function.finish(function.define(
      spell("tosa.{0}_pool2d {1} {{kernel = array<i64: {2}>, stride = "
            "array<i64: {3}>, pad = array<i64: {4}>, {5}} : ({6}) -> {7}",
            averages ? "avg" : "max", names,
            spellList(spec.windows, &Window::kernel),
            spellList(spec.windows, &Window::stride), spellList(pads),
            averages ? (isFloat(element) ? "acc_type = f32" : "acc_type = i32")
                     : "nan_mode = " + random.word({"IGNORE", "PROPAGATE"}),
            types, result),
      result));
}

Operand drawUniform(Random &random, Function &function, const std::string &type,
                    StringRef element) {
  if (random.rarely())
    return function.argument(type);
  if (!StringRef(type).contains('?') && random.oneIn(3))
    return function.constant(element, type);
  return function.define(
      spell("linalg.fill ins({0} : {1}) outs({2} : {3}) -> {3}",
            function.constant(element).name, element,
            function.argument(type).name, type),
      type);
}

std::string drawLinalgProgram(Random &random) {
  std::string name =
      random.word({"ncw_max", "ncw_sum", "nchw_max", "nchw_sum", "nwc_max",
                   "nwc_min", "nwc_sum", "nwc_max_unsigned", "nwc_min_unsigned",
                   "nhwc_max", "nhwc_min", "nhwc_sum", "nhwc_max_unsigned",
                   "nhwc_min_unsigned", "ndhwc_max", "ndhwc_min", "ndhwc_sum"});
  PoolSpec spec(Kind::Max,
                name[1] == 'c' ? Layout::ChannelsFirst : Layout::ChannelsLast,
                name.find('_') - 2);
  Sizes kernel;
  for (unsigned axis = 0; axis < spec.spatialRank; ++axis) {
    Window &window = spec.windows.emplace_back(drawWindow(random));
    window.padBegin = window.padEnd = 0;
    kernel.push_back(window.kernel);
  }
  Sizes image = drawImage(random, spec), pooled = inferPooledShape(spec, image);
  // The input may be larger than the windows need.
  if (random.oneIn(4))
    image[spec.firstSpatialDim()] += random.size(1, 5, kMaxExtent);

  Function function(random);
  std::string element = drawElement(random);
  if (StringRef(name).ends_with("unsigned") && !random.rarely())
    element = random.word({"i8", "i16", "i32"});
  Operand input = random.oneIn(2)
                      ? function.padded(image, element, spec)
                      : function.argument(function.type(image, element));
  Operand window = function.argument(function.type(kernel, element));
  if (random.rarely())
    element = drawElement(random);
  std::string type = function.type(pooled, element);
  auto [names, types] = spellOperands({input, window});
  Operand result = function.define(
      spell("linalg.pooling_{0} {{strides = dense<[{1}]> : vector<{3}xi64>, "
            "dilations = dense<[{2}]> : vector<{3}xi64>} ins({4} : {5}) "
            "outs({6} : {7}) -> {7}",
            name, spellList(spec.windows, &Window::stride),
            spellList(spec.windows, &Window::dilation), spec.spatialRank, names,
            types, drawUniform(random, function, type, element).name, type),
      type);
  if (isFloat(element) && random.oneIn(2))
    result = function.define(
        spell(
            random.pick<const char *>(
                {"arith.divf {0}, {1} : {2}",
                 "linalg.div ins({0}, {1} : {2}, {2}) outs({0} : {2}) -> {2}"}),
            result.name, drawUniform(random, function, type, element).name,
            type),
        type);
  return function.finish(result);
}

} // namespace poolir::fuzz
