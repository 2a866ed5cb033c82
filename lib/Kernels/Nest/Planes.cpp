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
// A transposition visits each cache line of a plane several times. Planes like
// 32x32 compete for the same sets of the cache, and would evict each other in
// between. They pass through a relay, to which whole lines are copied.
//
//===----------------------------------------------------------------------===//

#include "Emit/Point.h"
#include "Kernels/Nest/Kernel.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

/// The least size of a first cache. Planes collide there if their size is a
/// multiple of their share of it.
constexpr int64_t kCollidingBytes = int64_t(32) << 10;
/// What a relay holds of each plane.
constexpr int64_t kRelayBytes = 2 * kCacheLine;

namespace {
/// An operand whose planes pass through scratch space.
struct Staged {
  View original;
  /// The relay is null if the planes cannot collide.
  Value scratch, relay;
  Index planeSize, end;
  bool isResult;
};

/// Where the elements of some planes are.
struct Planes {
  Value flat;
  SmallVector<Index, 0> starts;
};
} // namespace

/// May change the vector that holds one element of all planes.
using Adjust = function_ref<Value(Value, const Index &)>;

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

/// Copies `elements` of each plane between `outside` and the scratch space. The
/// operand's next planes begin at `following`.
static void transpose(Emitter &b, const Staged &staged, const Planes &outside,
                      const Span &elements, const Index &following,
                      Adjust adjust) {
  Type element = getElementTypeOrSelf(outside.flat);
  int64_t planes = int64_t(outside.starts.size());
  int64_t most = std::min(kShuffleBytes / bytesOf(element), planes);
  forEachGroup(
      b, elements, groupWidths(elements.size(), most),
      [&](const Index &pixel, int64_t side) {
        auto piece = VectorType::get(side, element);
        // Vector `row` holds `side` elements of the planes row, row + side and
        // so on.
        auto offsetOf = [&](int64_t row, int64_t block) {
          return (outside.starts[block * side + row] + pixel).value(b);
        };
        // The hardware cannot follow so many short streams. The next planes lie
        // right behind these, so fetch them in order, at the pace of this loop.
        Index next =
            minOf(following + pixel * planes, staged.end - side * planes);
        for (int64_t ahead = 0; ahead < side * planes;
             ahead += kCacheLine / bytesOf(element))
          memref::PrefetchOp::create(b, staged.original.flat,
                                     (next + ahead).value(b), staged.isResult,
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
            pieces.push_back(vector::LoadOp::create(b, piece, outside.flat,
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
                                    outside.flat, offsetOf(row, block));
        }
      });
}

/// The size in elements of which that of colliding planes is a multiple.
static int64_t collidingSize(Type element, int64_t planes) {
  return kCollidingBytes / planes / bytesOf(element);
}

static Value allocateRelay(Task &task, Type element, int64_t planes,
                           const Index &size) {
  int64_t unit = collidingSize(element, planes);
  if (size.high() < unit || (size.isConstant() && size.low() % unit != 0))
    return {};
  return task.allocate(element, planes * kRelayBytes / bytesOf(element));
}

/// Copies whole planes of an operand to or from the scratch space.
static void movePlanes(Emitter &b, const Staged &staged, const Planes &own,
                       Adjust adjust) {
  const Index &size = staged.planeSize;
  Index following = own.starts.back() + staged.original.outerStrides.back();
  auto moveDirectly = [&] {
    transpose(b, staged, own, {0, size}, following, adjust);
  };
  if (!staged.relay)
    return moveDirectly();

  Type element = getElementTypeOrSelf(own.flat);
  int64_t planes = int64_t(own.starts.size());
  Lanes lanes{kRelayBytes / bytesOf(element)};
  auto relayPiece = [&](const Index &number) {
    Index first = number * lanes.count;
    Planes relay{staged.relay, {}};
    for (int64_t plane = 0; plane < planes; ++plane)
      relay.starts.push_back(plane * lanes.count - first);
    auto copy = [&](const Planes &from, const Planes &to) {
      for (auto [source, target] : llvm::zip_equal(from.starts, to.starts))
        store(b, lanes, load(b, lanes, from.flat, source + first), to.flat,
              target + first);
    };
    if (!staged.isResult)
      copy(own, relay);
    transpose(b, staged, relay, {first, first + lanes.count}, following,
              adjust);
    if (staged.isResult)
      copy(relay, own);
  };
  int64_t unit = collidingSize(element, planes);
  ifElse(
      b, isLess(b, size - floorDiv(size, unit) * unit, 1),
      [&] { forRange(b, {0, floorDiv(size, lanes.count)}, relayPiece); },
      moveDirectly);
}

void emitAcrossPlanes(const Kernel &whole, function_ref<void(Kernel &)> emit) {
  Emitter &b = whole.b;
  int64_t planes = whole.plan.planes;
  Problem problem = whole.problem.acrossPlanes(planes);
  SmallVector<Index> counts = whole.shape.outer;
  // The last group moves back to end with the last plane, so it goes to the
  // task of the group that it overlaps.
  Index groups = ceilDiv(counts.back(), planes);
  Index items = counts.back() =
      minOf(groups, maxOf(floorDiv(counts.back(), planes), 1));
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
      Type element = getElementTypeOrSelf(view.flat);
      scratch.flat = task.allocate(element, size * planes);
      Index end = view.end(kernel.shape.outer, size);
      staged.push_back({std::exchange(view, scratch), scratch.flat,
                        allocateRelay(task, element, planes, size), size, end,
                        isResult});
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

    auto emitGroup = [&](ArrayRef<Index> at, const Index &group) {
      // If there are too few planes for one group, the last is repeated.
      Index count =
          kernel.shape.outer.back().within(kernel.problem.leastPlanes);
      SmallVector<Index> outer(at);
      Index first = maxOf(minOf(group * planes, count - planes), 0);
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
          if (each.isResult != isResult)
            continue;
          Planes own{each.original.flat, {}};
          for (int64_t plane = 0; plane < planes; ++plane)
            own.starts.push_back(each.original.at(outer, {}) +
                                 each.original.outerStrides.back() *
                                     minOf(plane, count - 1));
          bool recodes = each.scratch == inner.indices.flat &&
                         kernel.spec.indexEncoding == IndexEncoding::Tensor;
          movePlanes(b, each, own, [&](Value all, const Index &element) {
            return recodes ? recodeAt(all, element) : all;
          });
        }
      };
      transposeAll(/*isResult=*/false);
      emit(inner);
      transposeAll(/*isResult=*/true);
    };
    task.enterRest([&](ArrayRef<Index> at) {
      const Index &item = at.back();
      Index isLast = maxOf(item + 2 - items, 0);
      forRange(b, {item, item + 1 + isLast * (groups - items)},
               [&](const Index &group) { emitGroup(at, group); });
    });
  });
}

} // namespace poolir
