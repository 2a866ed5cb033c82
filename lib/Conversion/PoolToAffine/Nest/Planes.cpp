//===- Planes.cpp - Narrow planes as the channels of an image -------------===//
//
// A row of a 7x7 plane fills less than half of a vector of 16 lanes. So a task
// transposes 16 planes at a time into scratch space,
//
//   [16 planes][7][7]  ->  [7][7][16 channels]
//
// runs the plan's strategy there with full vectors, and transposes the results
// back. That serves every kind, window and direction alike. Small images with
// 3 channels become one with 48 in the same way.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Nest/Kernel.h"
#include "Emit/Point.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

namespace {
/// An operand whose planes pass through scratch space.
struct Staged {
  View original;
  Value scratch;
  Index planeSize;
  bool isResult;
};
} // namespace

/// Turns `plane` indices into `tensor` ones if `isResult`, and back otherwise.
/// `origins` has the tensor index of each lane's first pixel. An index that is
/// not of its own plane and channel becomes one that names no element.
static Value recode(Emitter &b, Value index, Value origins, int64_t inner,
                    bool isResult) {
  using namespace arith;
  Value none = integerLike(b, index, -1);
  if (isResult)
    return select(b, compare(b, CmpIPredicate::eq, index, none), none,
                  apply<AddIOp>(b, apply<MulIOp>(b, index, inner), origins));
  Value offset = apply<SubIOp>(b, index, origins);
  Value pixel = apply<DivUIOp>(b, offset, inner);
  Value isOwn = both(
      b, compare(b, CmpIPredicate::sge, index, origins),
      compare(b, CmpIPredicate::eq, apply<MulIOp>(b, pixel, inner), offset));
  return select(b, isOwn, pixel, none);
}

/// Copies planes to or from the scratch space. `starts` has the offset of each.
/// `adjust` may change the vector that holds one element of all planes.
static void transpose(Emitter &b, const Staged &staged, ArrayRef<Index> starts,
                      function_ref<Value(Value, const Index &)> adjust) {
  const View &view = staged.original;
  Type element = getElementTypeOrSelf(view.flat);
  int64_t planes = int64_t(starts.size());
  int64_t most = std::min(kShuffleBytes / bytesOf(element), planes);
  forEachGroup(
      b, {0, staged.planeSize}, groupWidths(staged.planeSize, most),
      [&](const Index &pixel, int64_t side) {
        auto piece = VectorType::get(side, element);
        // Vector `row` holds `side` elements of the planes row, row + side and
        // so on.
        auto offsetOf = [&](int64_t row, int64_t block) {
          return (starts[block * side + row] + pixel).value(b);
        };
        // The hardware cannot follow so many short streams. The next planes lie
        // right behind these, so fetch them in order, at the pace of this loop.
        Index next = starts.back() + view.outerStrides.back() + pixel * planes;
        for (int64_t ahead = 0; ahead < side * planes;
             ahead += kCacheLine / bytesOf(element))
          memref::PrefetchOp::create(b, view.flat, (next + ahead).value(b),
                                     staged.isResult,
                                     /*localityHint=*/2, /*isDataCache=*/true);
        Values vectors;
        for (int64_t row = 0; row < side; ++row) {
          Values pieces;
          if (staged.isResult)
            pieces.push_back(bitsOf(b, adjust(load(b, {planes}, staged.scratch,
                                                   (pixel + row) * planes),
                                              pixel + row)));
          for (int64_t block = 0; !staged.isResult && block < planes / side;
               ++block)
            pieces.push_back(vector::LoadOp::create(b, piece, view.flat,
                                                    offsetOf(row, block)));
          // 16-bit floats move as integers, which no target converts.
          vectors.push_back(bytesOf(element) == 2
                                ? bitsOf(b, concatenate(b, pieces))
                                : bitcast(b, concatenate(b, pieces), element));
        }
        transposeBlocks(b, vectors);
        for (int64_t row = 0; row < side; ++row) {
          Value whole = bitcast(b, vectors[row], element);
          if (!staged.isResult)
            store(b, {planes}, adjust(whole, pixel + row), staged.scratch,
                  (pixel + row) * planes);
          for (int64_t block = 0; staged.isResult && block < planes / side;
               ++block)
            vector::StoreOp::create(b,
                                    vector::ShuffleOp::create(
                                        b, whole, whole,
                                        llvm::to_vector(llvm::seq(
                                            block * side, (block + 1) * side))),
                                    view.flat, offsetOf(row, block));
        }
      });
}

void emitAcrossPlanes(const Kernel &whole, function_ref<void(Kernel &)> emit) {
  Emitter &b = whole.b;
  int64_t planes = whole.plan.getPlanes();
  Problem problem = whole.problem.acrossPlanes(planes);
  SmallVector<Index> counts = whole.shape.outer;
  counts.back() = ceilDiv(counts.back(), planes);
  whole.forEachTask(counts, [&](const Kernel &kernel, Task &task) {
    Kernel inner(kernel, problem, task);
    inner.shape.outer = {1};
    inner.shape.inner = problem.inner;
    SmallVector<Staged, 0> staged;
    SmallVector<View *> direct;
    auto stage = [&](View &view, Index Axis::*side, bool isResult) {
      if (!view.isFull) {
        direct.push_back(&view);
        return;
      }
      View scratch{{}, 0, {0}, SmallVector<Index>(kernel.shape.axes.size())};
      scratch.isFull = true;
      Index size = kernel.problem.inner;
      for (size_t axis = kernel.shape.axes.size(); axis-- > 0;) {
        scratch.axisStrides[axis] = size * planes;
        size = size * (kernel.shape.axes[axis].*side);
      }
      scratch.flat =
          task.allocate(getElementTypeOrSelf(view.flat), size * planes);
      staged.push_back(
          {std::exchange(view, scratch), scratch.flat, size, isResult});
    };
    bool isForward = kernel.isForward();
    stage(inner.image, &Axis::input, !isForward);
    for (View *view : {&inner.pooled, &inner.indices})
      if (*view)
        stage(*view, &Axis::output, isForward);
    for (View *view : inner.prologue.views())
      stage(*view, isForward ? &Axis::input : &Axis::output, false);
    for (View *view : inner.epilogue.views())
      stage(*view, isForward ? &Axis::output : &Axis::input, false);

    task.enterRest([&](ArrayRef<Index> at) {
      // The last group moves back to end with the last plane. If there are too
      // few for one group, the last plane is repeated.
      Index count =
          kernel.shape.outer.back().within(kernel.problem.leastPlanes);
      SmallVector<Index> outer(at);
      Index first = maxOf(minOf(at.back() * planes, count - planes), 0);
      outer.back() = first;
      for (View *view : direct)
        *view = {view->flat,
                 view->at(outer, {}),
                 {0},
                 view->axisStrides,
                 view->outerStrides.back()};
      auto recodeAt = [&](Value index, const Index &element) {
        Type type = problem.indexType;
        int64_t channels = kernel.problem.inner;
        Index size = kernel.shape.imagePlane() * channels;
        Value plane =
            apply<arith::MinSIOp>(b, convert(b, laneNumbers(b, {planes}), type),
                                  (count - 1).value(b, type));
        Index origin = flatten(outer, kernel.shape.outer) * size + element -
                       floorDiv(element, channels) * channels;
        Value origins = apply<arith::AddIOp>(
            b, apply<arith::MulIOp>(b, plane, size.value(b, type)),
            origin.value(b, type));
        return recode(b, index, origins, channels, isForward);
      };
      auto transposeAll = [&](bool isResult) {
        for (const Staged &each : staged) {
          SmallVector<Index, 0> starts;
          for (int64_t plane = 0; each.isResult == isResult && plane < planes;
               ++plane)
            starts.push_back(each.original.at(outer, {}) +
                             each.original.outerStrides.back() *
                                 minOf(plane, count - 1));
          bool recodes = each.scratch == inner.indices.flat &&
                         kernel.spec.indexEncoding == IndexEncoding::Tensor;
          if (!starts.empty())
            transpose(b, each, starts, [&](Value all, const Index &element) {
              return recodes ? recodeAt(all, element) : all;
            });
        }
      };
      transposeAll(/*isResult=*/false);
      emit(inner);
      transposeAll(/*isResult=*/true);
    });
  });
}

} // namespace poolir
