//===- KnownRow.cpp - The windows of a row of static size -----------------===//

#include "Analysis/KnownRow.h"
#include "Analysis/Borders.h"

namespace poolir {

std::optional<KnownRow> KnownRow::of(const Problem &problem, int64_t width) {
  int64_t input = problem.input.back(), output = problem.output.back();
  Interval<int64_t> valid{0, input};
  if (problem.spec.padMode && input > 0) {
    const Window &window = problem.spec.windows.back();
    valid = {-window.resolvedPadBegin(input),
             input + window.resolvedPadEnd(input)};
  }
  if (std::min(input, output) < 2 || problem.inner < 1 ||
      pixelsPerVector(width, problem.inner) < 2 ||
      std::max(valid.size(), output) > kMaxRowVectors * width / problem.inner)
    return std::nullopt;
  KnownRow row{valid.size(), 1, problem.spec.selects(), {}};
  if (valid.size() > input)
    for (int64_t position : llvm::seq(valid.begin, valid.end))
      row.sources.push_back(
          problem.spec.repeatsInput()
              ? sourceOf(*problem.spec.padMode, position, input)
          : position < 0 ? input
                         : std::min(position, input));
  for (int64_t column = 0; column < output; ++column) {
    if (problem.spec.isAdaptive()) {
      Interval<int64_t> span = adaptiveWindow(column, input, output);
      row.windows.push_back({span.begin, {0, span.size()}});
      continue;
    }
    const Window &window = problem.spec.windows.back();
    int64_t start = column * window.stride - window.resolvedPadBegin(input);
    row.dilation = window.dilation;
    row.windows.push_back(
        {start - valid.begin, window.tapsWithin(start, valid)});
  }
  return row;
}

int64_t KnownRow::longest() const {
  return *llvm::max_element(llvm::map_to_vector(
      windows, [](const Taps &taps) { return taps.valid.size(); }));
}

bool KnownRow::allowsRun(int64_t run) const {
  auto fits = [&](const Taps &taps) {
    return !isIdempotent || taps.valid.size() == 0 ||
           taps.valid.size() >= run ||
           taps.start + taps.valid.end * dilation >= input;
  };
  return llvm::isPowerOf2_64(run) && longest() <= kMaxUnrolledTaps * run &&
         llvm::all_of(windows, fits);
}

} // namespace poolir
