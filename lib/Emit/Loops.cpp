//===- Loops.cpp - Loops and branches over Index values -------------------===//

#include "Emit/Loops.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

Values foldRange(Emitter &b, ArrayRef<Index> begins, ArrayRef<Index> ends,
                 ValueRange initial,
                 function_ref<Values(const Index &, ValueRange)> body) {
  int64_t low = -Index::kUnbounded, high = Index::kUnbounded;
  for (const Index &begin : begins)
    low = std::max(low, begin.low());
  for (const Index &end : ends)
    high = std::min(high, end.high() - 1);
  if (low > high || b.skipsBodies)
    return initial;
  if (begins.size() == 1 && ends.size() == 1 && (ends[0] - begins[0]).is(1))
    return body(begins[0], initial);

  Values from, to;
  AffineMap lower = Index::toMap(b.getContext(), begins, from);
  AffineMap upper = Index::toMap(b.getContext(), ends, to);
  Operation *parent = b.getInsertionBlock()->getParentOp();
  Region *scope = parent->hasTrait<OpTrait::AffineScope>()
                      ? b.getInsertionBlock()->getParent()
                      : affine::getAffineScope(parent);
  bool isAffine =
      scope && llvm::all_of(llvm::concat<Value>(from, to), [&](Value value) {
        return affine::isValidDim(value, scope);
      });

  // The body is built once the loop is in place, so that it can see its scope.
  Operation *loop = nullptr;
  auto later = [](OpBuilder &, Location, Value, ValueRange) {};
  if (isAffine) {
    loop = affine::AffineForOp::create(b, from, lower, to, upper, 1, initial,
                                       later);
  } else {
    Value begin = llvm::accumulate(begins, begins[0], [](auto &a, auto &c) {
                    return maxOf(a, c);
                  }).value(b);
    Value end = llvm::accumulate(ends, ends[0], [](auto &a, auto &c) {
                  return minOf(a, c);
                }).value(b);
    loop = scf::ForOp::create(b, begin, end, Index(1).value(b), initial, later);
  }
  OpBuilder::InsertionGuard guard(b);
  Block &block = loop->getRegion(0).front();
  b.setInsertionPointToEnd(&block);
  Values carried = body(Index(b, block.getArgument(0), low, high),
                        block.getArguments().drop_front());
  if (isAffine)
    affine::AffineYieldOp::create(b, carried);
  else
    scf::YieldOp::create(b, carried);
  return loop->getResults();
}

void forRange(Emitter &b, const Span &range,
              function_ref<void(const Index &)> body) {
  foldRange(b, range.begin, range.end, {}, [&](const Index &index, ValueRange) {
    body(index);
    return Values();
  });
}

void forEachStep(Emitter &b, const Span &range,
                 function_ref<Index(const Index &)> body) {
  Type type = b.getIndexType();
  auto loop = scf::WhileOp::create(b, type, range.begin.value(b));
  OpBuilder::InsertionGuard guard(b);
  Value next =
      b.createBlock(&loop.getBefore(), {}, type, b.getLoc())->getArgument(0);
  scf::ConditionOp::create(b, isLess(b, Index(b, next), range.end), next);
  Index index(
      b, b.createBlock(&loop.getAfter(), {}, type, b.getLoc())->getArgument(0),
      range.begin.low(), range.end.high() - 1);
  scf::YieldOp::create(b, (index + body(index)).value(b));
}

void forRanges(Emitter &b, ArrayRef<Span> ranges,
               function_ref<void(ArrayRef<Index>)> body) {
  if (ranges.empty())
    return body({});
  forRanges(b, ranges.drop_back(), [&](ArrayRef<Index> outer) {
    forRange(b, ranges.back(), [&](const Index &index) {
      SmallVector<Index> indices(outer);
      indices.push_back(index);
      body(indices);
    });
  });
}

void ifElse(Emitter &b, Value condition, function_ref<void()> yes,
            function_ref<void()> no) {
  if (b.skipsBodies)
    return;
  if (!condition || matchPattern(condition, m_One()))
    return yes();
  if (matchPattern(condition, m_Zero()))
    return no ? no() : void();
  auto branch = scf::IfOp::create(b, condition, /*withElseRegion=*/bool(no));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(branch.thenYield());
  yes();
  if (!no)
    return;
  b.setInsertionPoint(branch.elseYield());
  no();
}

void withFittingWidth(Emitter &b, const Index &size, ArrayRef<int64_t> widths,
                      function_ref<void(int64_t, const Index &)> body) {
  assert(llvm::is_sorted(widths, std::greater()) && "the widths fall");
  int64_t width = widths.front();
  if (widths.size() == 1)
    return body(width, size);
  ifElse(
      b, isLess(b, width - 1, size), [&] { body(width, size.within(width)); },
      [&] {
        withFittingWidth(b, size.within(size.low(), width - 1),
                         widths.drop_front(), body);
      });
}

void forEachGroup(Emitter &b, const Span &range, ArrayRef<int64_t> widths,
                  function_ref<void(const Index &, int64_t)> body,
                  int64_t maxUnrolled) {
  withFittingWidth(
      b, range.size(), widths, [&](int64_t width, const Index &size) {
        auto emitGroup = [&](const Index &group) {
          Index offset =
              width == 1 ? group : minOf(group * width, size - width);
          body((range.begin + offset)
                   .within(range.begin.low(), range.end.high() - width),
               width);
        };
        Index groups = ceilDiv(size, width);
        if (!groups.isConstant() || groups.low() > maxUnrolled)
          return forRange(b, {0, groups}, emitGroup);
        for (int64_t group = 0; group < groups.low(); ++group)
          emitGroup(group);
      });
}

SmallVector<int64_t> groupWidths(const Index &size, int64_t width,
                                 int64_t unroll) {
  // Each width is a copy of the loop's body, so only a known size has them all.
  SmallVector<int64_t> widths;
  for (int64_t each = width * unroll; each > 1; each /= 2)
    if (size.isConstant() || each == width * unroll || each == width ||
        each == std::max<int64_t>(width / 4, 4))
      widths.push_back(each);
  widths.push_back(1);
  return widths;
}

Tiling::Tiling(const Index &size, int64_t most, int64_t granule)
    : count(1), smallest(size.low()), largest(size.high()), size(size),
      granule(granule) {
  assert(most >= 0 && granule > 0 && "tiles are not empty");
  if (most == 0 || size.high() <= most)
    return;
  int64_t perTile = ceilDiv(most, granule);
  granules = ceilDiv(size, granule);
  count = maxOf(ceilDiv(granules, perTile), 1);
  largest = perTile * granule;
  smallest = 0;
  if (size.isConstant()) {
    largest = ceilDiv(granules, count).low() * granule;
    smallest = (floorDiv(granules, count).low() - 1) * granule + 1;
  }
}

Span Tiling::tile(const Index &index) const {
  if (count.is(1))
    return {0, size};
  Index begin = floorDiv(index * granules, count) * granule;
  Index end = floorDiv((index + 1) * granules, count) * granule;
  if (granule > 1)
    end = minOf(end, size);
  begin = begin.within(0, size.high() - smallest);
  return {
      begin,
      (begin + (end - begin).pinned(smallest, largest)).within(0, size.high())};
}

} // namespace poolir
