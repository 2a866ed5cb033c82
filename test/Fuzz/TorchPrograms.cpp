//===- TorchPrograms.cpp - Programs around the torch dialect's pooling ----===//
//
// The dialect is not registered, so no verifier stands between these programs,
// or their mutations, and the importer.
//
//===----------------------------------------------------------------------===//

#include "Programs.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace llvm;

namespace poolir::fuzz {

namespace {
class TorchWriter {
public:
  explicit TorchWriter(Random &random)
      : random(random), function(random), element(drawElement(random)),
        rank(random.between(1, 3)),
        spec(Kind::Max, Layout::ChannelsFirst, rank) {
    if (element[0] == 'i' && element != "i1")
      element.insert(0, random.word({"s", "u"}));
    SizeRule rule = random.pick({SizeRule::Floor, SizeRule::Ceil});
    for (unsigned axis = 0; axis < rank; ++axis) {
      Window &window = spec.windows.emplace_back(drawWindow(random));
      window.padEnd = window.padBegin;
      window.rule = rule;
    }
    image = drawImage(random, spec);
    isBatched = !random.oneIn(4);
  }

  std::string write() {
    auto part = random.pick({&TorchWriter::maximum, &TorchWriter::average,
                             &TorchWriter::adaptive, &TorchWriter::reduce});
    return function.finish(neighbours((this->*part)()));
  }

private:
  SmallVector<Operand> op(const Twine &name, ArrayRef<Operand> operands,
                          ArrayRef<std::string> results,
                          const Twine &rest = "") {
    auto [names, types] = spellOperands(operands);
    auto like = map_to_vector(
        results, [](const std::string &type) { return Operand{"", type}; });
    return function.defineAll(spell("\"torch.{0}\"({1}) {2} : ({3}) -> ({4})",
                                    name.str(), names, rest.str(), types,
                                    join(results, ", ")),
                              like);
  }
  Operand pool(StringRef stem, StringRef suffix, ArrayRef<Operand> operands,
               const std::string &type) {
    return op(nameOf(stem, suffix), operands, type)[0];
  }
  std::string nameOf(StringRef stem, StringRef suffix) {
    return spell("aten.{0}{1}d{2}", stem, rank, suffix);
  }
  std::string typeOf(ArrayRef<int64_t> sizes, StringRef held) {
    std::string builtin = function.type(sizes.drop_front(!isBatched), "i1");
    std::string list =
        StringRef(builtin).split('<').second.rsplit('x').first.str();
    std::replace(list.begin(), list.end(), 'x', ',');
    return spell("!torch.vtensor<[{0}],{1}>", list, held);
  }
  Operand integer(int64_t value) {
    if (random.rarely() && random.oneIn(4))
      return function.argument("!torch.int");
    return op("constant.int", {}, {"!torch.int"},
              spell("<{{value = {0} : i64}>", value))[0];
  }
  Operand real(double value) {
    return op("constant.float", {}, {"!torch.float"},
              spell("<{{value = {0:E16} : f64}>", value))[0];
  }
  Operand flag(bool value) {
    return op("constant.bool", {}, {"!torch.bool"},
              spell("<{{value = {0}}>", value))[0];
  }
  Operand none() { return op("constant.none", {}, {"!torch.none"})[0]; }
  Operand list(ArrayRef<int64_t> values) {
    auto entries = map_to_vector(values.drop_back(random.rarely()),
                                 [&](int64_t each) { return integer(each); });
    return op("prim.ListConstruct", entries, {"!torch.list<int>"})[0];
  }
  Operand list(int64_t Window::*field) {
    return list(map_to_vector(
        spec.windows, [&](const Window &window) { return window.*field; }));
  }
  SmallVector<Operand> window(ArrayRef<Operand> before, bool isDilated) {
    SmallVector<Operand> operands(before);
    append_values(operands, list(&Window::kernel), list(&Window::stride),
                  list(&Window::padBegin));
    if (isDilated)
      operands.push_back(list(&Window::dilation));
    operands.push_back(flag(spec.windows[0].rule == SizeRule::Ceil));
    return operands;
  }

  Operand neighbours(Operand x) {
    while (random.oneIn(3)) {
      if (random.oneIn(2))
        x = op("aten." + random.word({"relu", "abs", "sign", "silu", "detach"}),
               x, x.type)[0];
      else
        x = op("aten.mul.Tensor", {x, function.argument(x.type)}, x.type)[0];
    }
    return x;
  }
  Operand input() {
    return neighbours(function.argument(typeOf(image, element)));
  }

  Operand maximum() {
    Operand x = input();
    Sizes pooled = inferPooledShape(spec, image);
    auto both = op(nameOf("max_pool", "_with_indices"), window(x, true),
                   {typeOf(pooled, element), typeOf(pooled, "si64")});
    if (random.oneIn(3))
      return both[0];
    if (random.oneIn(2))
      return pool("max_unpool", "",
                  {both[0], both[1], list(ArrayRef(image).take_back(rank))},
                  x.type);
    SmallVector<Operand> operands = window({neighbours(both[0]), x}, true);
    operands.push_back(both[1]);
    return pool("max_pool", "_with_indices_backward", operands, x.type);
  }

  Operand average() {
    for (Window &each : spec.windows)
      each.dilation = 1;
    Operand x = input();
    std::string type = typeOf(inferPooledShape(spec, image), element);
    auto operands = [&](ArrayRef<Operand> before) {
      SmallVector<Operand> all = window(before, false);
      append_values(all, flag(random.oneIn(2)),
                    random.oneIn(4) ? integer(random.between(-2, 5)) : none());
      return all;
    };
    if (random.oneIn(3))
      return pool("avg_pool", "_backward",
                  operands({function.argument(type), x}), x.type);
    if (random.oneIn(2))
      return pool("avg_pool", "", operands(x), type);
    auto power = [&](const Operand &base, double exponent) {
      return op("aten.pow.Tensor_Scalar", {base, real(exponent)}, base.type)[0];
    };
    double p = random.pick({2.0, 2.0, 4.0, 3.0, 0.5});
    return power(pool("avg_pool", "", operands(power(x, p)), type), 1 / p);
  }

  Operand adaptive() {
    Operand x = input();
    Sizes pooled = image;
    for (int64_t &size : MutableArrayRef(pooled).take_back(rank))
      size = random.size(1, 7, kMaxExtent);
    Operand sizes = list(ArrayRef(pooled).take_back(rank));
    std::string type = typeOf(pooled, element);
    if (random.oneIn(2)) {
      Operand y = pool("adaptive_avg_pool", "", {x, sizes}, type);
      return random.oneIn(2)
                 ? y
                 : pool("_adaptive_avg_pool", "_backward", {y, x}, x.type);
    }
    auto both = op(nameOf("adaptive_max_pool", ""), {x, sizes},
                   {type, typeOf(pooled, "si64")});
    return random.oneIn(2) ? both[0]
                           : pool("adaptive_max_pool", "_backward",
                                  {both[0], x, both[1]}, x.type);
  }

  Operand reduce() {
    bool keepsDims = random.oneIn(2);
    Sizes kept(image.begin(), image.end() - rank);
    kept.append(keepsDims ? rank : 0, 1);
    SmallVector<Operand> operands = {
        input(), list(to_vector(seq<int64_t>(-int(rank), 0))), flag(keepsDims)};
    std::string name = random.word({"amax", "mean.dim", "sum.dim_IntList"});
    if (name != "amax")
      operands.push_back(none());
    Operand y = op("aten." + name, operands, typeOf(kept, element))[0];
    if (random.oneIn(2))
      return y;
    return op("aten.div.Scalar", {y, integer(random.between(-1, 9))},
              y.type)[0];
  }

  Random &random;
  Function function;
  std::string element;
  unsigned rank;
  PoolSpec spec;
  Sizes image;
  bool isBatched;
};
} // namespace

std::string drawTorchProgram(Random &random) {
  return TorchWriter(random).write();
}

} // namespace poolir::fuzz
