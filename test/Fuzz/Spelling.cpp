//===- Spelling.cpp - What the generators of programs share ---------------===//

#include "Spelling.h"

using namespace llvm;

namespace poolir::fuzz {

std::string spellList(ArrayRef<int64_t> values) {
  return spell("{0}", make_range(values.begin(), values.end()));
}

std::string spellList(ArrayRef<Window> windows, int64_t Window::*field) {
  return spellList(
      map_to_vector(windows, [&](const Window &each) { return each.*field; }));
}

std::pair<std::string, std::string> spellOperands(ArrayRef<Operand> operands) {
  auto list = [&](std::string Operand::*field) {
    return join(
        map_range(operands, [&](const Operand &each) { return each.*field; }),
        ", ");
  };
  return {list(&Operand::name), list(&Operand::type)};
}

std::string drawElement(Random &random) {
  if (random.rarely())
    return random.word({"i1", "i4", "i64", "i128", "ui8", "si16", "index",
                        "f80", "f8E4M3FN", "complex<f32>", "vector<4xf32>"});
  return random.word(
      {"f32", "f32", "f32", "f64", "f16", "bf16", "i8", "i8", "i16", "i32"});
}

bool isFloat(StringRef element) {
  return element.starts_with("f") || element == "bf16";
}

Window drawWindow(Random &random) {
  auto draw = [&](int64_t low, int64_t usual) {
    return random.size(low, usual, kMaxWindowParameter);
  };
  Window window{draw(1, random.oneIn(8) ? 20 : 3), draw(1, 3)};
  if (random.oneIn(4))
    window.dilation = draw(1, 3);
  if (random.oneIn(2)) {
    window.padBegin = draw(0, 2);
    window.padEnd = draw(0, 2);
  }
  return window;
}

Sizes drawImage(Random &random, const PoolSpec &spec) {
  Sizes sizes;
  for (unsigned dim = 0; dim < spec.rank(); ++dim) {
    std::optional<unsigned> axis = spec.axisOf(dim);
    int64_t size = random.size(1, random.pick({2, 9, 40}), kMaxExtent);
    if (axis && !spec.isAdaptive() && size < spec.windows[*axis].span() &&
        !random.oneIn(8))
      size += spec.windows[*axis].span() - 1;
    sizes.push_back(!axis && random.rarely() ? 0 : size);
  }
  return sizes;
}

Function::Function(Random &random)
    : random(random), dynamicRarity(random.pick({1000, 1000, 1000, 5, 1})) {}

std::string Function::layout(ArrayRef<int64_t> sizes) {
  if (!random.oneIn(4))
    return "";
  SmallVector<std::string> strides;
  uint64_t stride = random.pick({1, 1, 1, 2});
  for (int64_t size : reverse(sizes)) {
    strides.push_back(
        random.oneIn(4)
            ? "?"
            : itostr(random.rarely() ? random.extreme() : int64_t(stride)));
    stride *= size + random.pick({0, 0, 3});
  }
  return spell(", strided<[{0}], offset: {1}>", join(reverse(strides), ", "),
               random.word({"0", "0", "5", "?", "-3"}));
}

std::string Function::type(ArrayRef<int64_t> sizes, StringRef element) {
  std::string text = onMemrefs ? "memref<" : "tensor<";
  for (int64_t size : sizes)
    text += random.oneIn(dynamicRarity) ? "?x" : itostr(size) + "x";
  text += element;
  if (onMemrefs)
    text += layout(sizes);
  // A memory space or an encoding.
  if (random.rarely() && random.oneIn(3))
    text += random.word({", 1", ", \"far\""});
  return text + ">";
}

Operand Function::argument(std::string type) {
  return arguments.emplace_back(
      Operand{spell("%v{0}", values++), std::move(type)});
}

Operand Function::array(ArrayRef<int64_t> sizes, StringRef element) {
  std::string hiding = type(sizes, element);
  if (!StringRef(hiding).contains("?x") || !random.oneIn(3))
    return argument(hiding);
  auto [kind, rest] = StringRef(hiding).split('<');
  std::string known = kind.str() + "<";
  for (int64_t size : sizes) {
    known += itostr(size) + "x";
    rest = rest.split('x').second;
  }
  Operand source = argument(known + rest.str());
  return define(spell("{0}.cast {1} : {2} to {3}", kind, source.name,
                      source.type, hiding),
                hiding);
}

SmallVector<Operand> Function::defineAll(StringRef op, ArrayRef<Operand> like) {
  SmallVector<Operand> results(like);
  for (Operand &result : results)
    result.name = spell("%v{0}", values++);
  body += spell(results.empty() ? "  {1}\n" : "  {0} = {1}\n",
                spellOperands(results).first, op);
  return results;
}

Operand Function::define(StringRef op, std::string type) {
  return defineAll(op, Operand{"", std::move(type)}).front();
}

Operand Function::constant(StringRef element, StringRef shaped) {
  std::string value = random.word({"0", "0", "0", "-1", "-128", "127"});
  if (element == "f32" && random.oneIn(2))
    value = random.word({"0xFF800000", "0x7F800000", "0x7FC00000"});
  else if (isFloat(element))
    value = random.word({"0.0", "0.0", "0.0", "-0.0", "9.0", "-2.5", "3.0e9"});
  if (shaped.empty())
    return define(spell("arith.constant {0} : {1}", value, element),
                  element.str());
  return define(spell("arith.constant dense<{0}> : {1}", value, shaped),
                shaped.str());
}

Operand Function::padded(ArrayRef<int64_t> sizes, StringRef element,
                         const PoolSpec &spec) {
  Sizes source, low, high;
  SmallVector<std::string> indices;
  for (auto [dim, size] : enumerate(sizes)) {
    int64_t most = spec.axisOf(dim) || random.rarely() ? size / 2 : 0;
    low.push_back(random.rarely() ? -1 : random.between(0, most));
    high.push_back(random.between(0, most));
    source.push_back(size - low.back() - high.back());
    indices.push_back(spell("%i{0}: index", dim));
  }
  Operand input = argument(type(source, element)), value = constant(element);
  std::string result = type(sizes, element);
  return define(spell("tensor.pad {0} low[{1}] high[{2}] {{\n  ^bb0({3}):\n"
                      "    tensor.yield {4} : {5}\n  } : {6} to {7}",
                      input.name, spellList(low), spellList(high),
                      join(indices, ", "), value.name, element, input.type,
                      result),
                result);
}

/// Ends the body, and starts a new one with the same arguments.
std::string Function::spellFunction(StringRef head, ArrayRef<Operand> results) {
  auto declare = [](const Operand &each) {
    return each.name + ": " + each.type;
  };
  auto [names, types] = spellOperands(results);
  return spell("func.func {0}({1}) -> ({2}) {{\n{3}  return {4}{5}\n}\n", head,
               join(map_range(arguments, declare), ", "), types,
               std::exchange(body, ""), names,
               results.empty() ? "" : " : " + types);
}

std::string Function::finish(ArrayRef<Operand> wanted) {
  SmallVector<Operand> results(wanted);
  if (results.empty() && random.oneIn(3)) {
    std::string count = argument("index").name;
    std::string around = random.word(
        {"affine.for %i = 0 to {0}", "affine.parallel (%i) = (0) to (4)",
         "scf.for %i = {0} to {0} step {0}", "scf.forall (%i) in ({0})"});
    body = spell("  {0} {{\n{1}  }\n", spell(around.c_str(), count), body);
  }
  if (random.oneIn(8))
    results.push_back(random.pickFrom(
        results.empty() || random.oneIn(2) ? arguments : results));
  // Some names are those of the functions that generated code calls.
  std::string name = !random.rarely()
                         ? "f"
                         : random.word({"malloc", "free", "abort", "powf",
                                        "poolrt_parallel_for", "pool.tasks.0",
                                        "poolrt_backward_f32", "\"a b\""});
  bool isCalled = random.oneIn(6);
  std::string text = spellFunction(
      (isCalled && random.oneIn(2) ? "private @" : "@") + name, results);
  if (isCalled) {
    auto [names, types] = spellOperands(arguments);
    results = defineAll(spell("call @{0}({1}) : ({2}) -> ({3})", name, names,
                              types, spellOperands(results).second),
                        results);
    text += spellFunction("@caller", results);
  }
  return random.rarely() ? spell("module {{ module {{\n{0}} }\n", text) : text;
}

} // namespace poolir::fuzz
