//===- Remarks.cpp - Telling why a plan won -------------------------------===//

#include "Schedule/Remarks.h"
#include "Dialect/Pool/IR/Remarks.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace poolir {

/// The units that take the most time, each with its share of all.
static std::string largestUnits(const Work &work, const Tally &weights) {
  constexpr size_t kNamed = 3;
  Tally times = work.total();
  double sum = 0;
  for (Unit unit : allUnits())
    sum += times[unit] *= weights[unit];
  auto units = llvm::to_vector(allUnits());
  llvm::sort(units, [&](Unit a, Unit b) {
    return std::pair(-times[a], a) < std::pair(-times[b], b);
  });
  return llvm::join(
      llvm::map_range(ArrayRef(units).take_front(kNamed),
                      [&](Unit unit) {
                        return llvm::formatv("{0} {1:P0}", nameOf(unit),
                                             times[unit] / std::max(sum, 1e-9))
                            .str();
                      }),
      ", ");
}

void explain(Location loc, const Search &search, const Choice &choice,
             const Machine &machine) {
  Tally weights = weightsOf(machine.family);
  // Static sizes are all within the bounds of a plan that transposes.
  auto isChosen = [&](const Candidate &candidate) {
    if (!choice.small)
      return candidate.plan == choice.plan;
    return candidate.plan == choice.small->plan ||
           (candidate.plan == choice.plan &&
            (candidate.costs.size() > 1 || choice.small->bounds.leastPlanes));
  };
  for (const Candidate &candidate : search.candidates()) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    stream << (isChosen(candidate) ? "chosen" : "candidate") << ", ";
    if (candidate.costs.empty()) {
      stream << "too much code";
    } else {
      stream << "cost ";
      llvm::interleave(
          candidate.costs, stream,
          [&](const Cost &cost) {
            stream << llvm::formatv("{0:F2}", cost.time() / 1000);
          },
          " / ");
      const Work &work = candidate.works.back();
      stream << " us (" << largestUnits(work, weights) << "), " << work.codeSize
             << " ops";
    }
    stream << ": " << candidate.plan;
    tell(loc, Outcome::Considered, "schedule", text, /*prints=*/true);
  }
}

} // namespace poolir
