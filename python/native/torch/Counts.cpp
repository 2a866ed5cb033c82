//===- Counts.cpp - What became of PyTorch's calls ------------------------===//

#include "Counts.h"
#include "../Bindings.h"
#include "../Guarded.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/string.h>

namespace nb = nanobind;
using namespace llvm;
using namespace poolir;
using namespace poolir::libtorch;

/// Past this many, the new problems of an op are counted together.
constexpr size_t kMaxProblems = 4096;

namespace {
struct Count {
  std::string describe() const;

  std::shared_ptr<const libtorch::Plan> plan;
  std::string reason;
  bool isOther, isChannelsLast;
  Sizes image, outputSize;
  int64_t calls = 0;
  double seconds = 0;
};

struct Counts {
  StringMap<size_t> numbers;
  /// In the order of their first calls.
  std::vector<Count> all;
};
} // namespace

std::string Count::describe() const {
  if (isOther)
    return "other problems";
  auto spell = [](ArrayRef<int64_t> sizes) {
    return join(map_range(sizes, itostr), "x");
  };
  return plan->dtype + " " + spell(image) +
         (isChannelsLast ? " channels_last" : "") + plan->attributes +
         (outputSize.empty() ? "" : ", output_size " + spell(outputSize));
}

void libtorch::count(const std::shared_ptr<const Plan> &plan,
                     const Problem &problem, StringRef reason) {
  std::chrono::duration<double> time =
      std::chrono::steady_clock::now() - problem.start;
  ArrayRef<int64_t> outputSize = problem.call.outputSize();
  SmallString<160> key(reason);
  auto add = [&](ArrayRef<int64_t> words) {
    key.push_back(char(words.size()));
    key.append(StringRef(reinterpret_cast<const char *>(words.data()),
                         words.size() * sizeof(int64_t)));
  };
  add(bit_cast<int64_t>(problem.call.op));
  size_t opLength = key.size();
  add({bit_cast<int64_t>(plan.get()), problem.isChannelsLast});
  add(problem.image);
  add(outputSize);

  Guarded<Counts> counts;
  bool isOther =
      counts->all.size() >= kMaxProblems && !counts->numbers.contains(key);
  auto [entry, isNew] = counts->numbers.try_emplace(
      isOther ? key.substr(0, opLength) : key.str(), counts->all.size());
  if (isNew)
    counts->all.push_back({plan, reason.str(), isOther, problem.isChannelsLast,
                           problem.image, Sizes(outputSize)});
  Count &count = counts->all[entry->second];
  ++count.calls;
  count.seconds += time.count();
}

static nb::list takeCounts() {
  std::vector<Count> all;
  {
    Guarded<Counts> counts;
    counts->numbers.clear();
    all.swap(counts->all);
  }
  nb::list rows;
  for (const Count &count : all)
    rows.append(nb::make_tuple(count.plan->op, count.describe(), count.reason,
                               count.calls, count.seconds));
  return rows;
}

static void define(nb::module_ &module) {
  module.def("torch_take_counts", takeCounts);
}

static const Bindings bindings(define);
