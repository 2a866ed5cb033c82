//===- Body.cpp - Running a prologue or an epilogue -----------------------===//

#include "Kernels/Nest/Body.h"
#include "Analysis/Problem.h"
#include "Dialect/Pool/IR/Bodies.h"
#include "Emit/Arithmetic.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

Body::Body(Emitter &b, const PoolSpec &spec, const Plan &plan,
           const FusedBody &code, Value array)
    : b(b), layout(spec.layout), plan(plan), block(code.block) {
  if (!block)
    return;
  auto isChannel = [&](unsigned dim) { return dim > 0 && !spec.axisOf(dim); };
  for (auto [argument, operand, map] : llvm::zip_equal(
           block->getArguments().drop_front(), code.operands, code.maps)) {
    if (!isa<MemRefType>(operand.getType())) {
      inputs.push_back({argument, operand, {}});
      continue;
    }
    Input &input = inputs.emplace_back(
        Input{argument,
              {},
              View::of(b, spec, operand,
                       !map.isConstant() && isLaidOutLike(operand, map, array)
                           ? AffineMap()
                           : map)});
    if (map.isConstant())
      input.scalar = convert(b, load(b, {}, input.view.flat, input.view.offset),
                             argument.getType());
    else if (!input.view.isFull &&
             llvm::all_of(llvm::seq(spec.rank()), [&, map = map](unsigned dim) {
               return isChannel(dim) || !map.isFunctionOfDim(dim);
             }))
      perChannel.insert(argument);
  }
  for (IndexOp index : block->getOps<IndexOp>())
    inputs.push_back({index, {}, View::ofCoordinate(spec, index.getDim())});
}

SmallVector<View *> Body::views() {
  SmallVector<View *> all;
  for (Input &input : inputs)
    if (!input.scalar)
      all.push_back(&input.view);
  return all;
}

bool Body::dependsOnPlace() const {
  return llvm::any_of(inputs, [](const Input &input) { return !input.scalar; });
}

/// Whether a vector of `type` lies in memory as an array does. LLVM packs the
/// lanes of i1 and i24, and pads their array elements.
static bool fitsTable(Type type) {
  return isFusableElement(type) && !type.isInteger(1);
}

/// The values that depend on the channel alone, needed a slow op, and feed the
/// yield or an op that runs for each pixel.
SmallVector<Value> Body::findTabulated() const {
  // For each value that is the same in all pixels: whether it depends on the
  // channel, and whether a slow op that does has gone into it.
  struct Facts {
    bool varies = false, isSlow = false;
  };
  DenseMap<Value, Facts> uniform;
  for (const Input &input : inputs)
    if (input.scalar || perChannel.contains(input.value))
      uniform[input.value].varies = !input.scalar;
  SetVector<Value> wanted;
  for (Operation &op : *block) {
    bool isUniform = !isa<IndexOp, YieldOp>(op) &&
                     llvm::all_of(op.getOperands(), [&](Value operand) {
                       return uniform.contains(operand);
                     });
    Facts facts;
    for (Value operand : op.getOperands()) {
      Facts known = uniform.lookup(operand);
      facts = {facts.varies || known.varies, facts.isSlow || known.isSlow};
      if (!isUniform && known.isSlow && fitsTable(operand.getType()))
        wanted.insert(operand);
    }
    facts.isSlow |= facts.varies && (isa<arith::DivFOp>(op) ||
                                     isa<math::MathDialect>(op.getDialect()));
    for (Value result : op.getResults())
      if (isUniform)
        uniform[result] = facts;
  }
  return wanted.takeVector();
}

void Body::tabulate(Task &task, const Index &groups, const Index &inner,
                    size_t outerRank) {
  if (perChannel.empty())
    return;
  // Channels-first, the lanes run along what is otherwise an outer dimension.
  bool acrossPlanes = layout == Layout::ChannelsFirst;
  Body source = *this;
  for (View *view : source.views())
    *view = acrossPlanes ? view->acrossPlanes() : *view;
  size_t rank = source.views().front()->axisStrides.size();
  for (Value value : findTabulated()) {
    View table{task.allocate(value.getType(), groups * inner), 0,
               SmallVector<Index>(outerRank), SmallVector<Index>(rank)};
    if (!groups.is(1))
      table.outerStrides.back() = inner;
    Span channels{0, acrossPlanes ? groups : inner};
    forRange(b, {0, acrossPlanes ? 1 : groups}, [&](const Index &group) {
      SmallVector<Index> outer(outerRank);
      outer.back() = group;
      forEachGroup(b, channels, groupWidths(channels.size(), plan.width),
                   [&](const Index &channel, int64_t count) {
                     Place place{
                         outer, SmallVector<Index, 3>(rank), channel, {count}};
                     store(b, place.lanes, source.compute(value, place, 0, {}),
                           table.flat, table.at(place));
                   });
    });
    inputs.push_back({value, {}, table});
  }
}

Value Body::read(const Input &input, const Place &place,
                 int64_t packedInner) const {
  if (input.scalar)
    return input.scalar;
  const View &view = input.view;
  Lanes lanes = place.lanes;
  Index first = view.at(place);
  // A lane's offset is its pixel times one step, plus its channel times
  // another.
  int64_t channels = packedInner ? packedInner : lanes.count;
  Index perPixel = lanes.count > channels ? view.axisStrides.back() : 0;
  Index perChannel = channels > 1 ? view.innerStride : 0;
  auto offsetsAs = [&](Type type) {
    auto scaled = [&](const Index &step,
                      function_ref<int64_t(int64_t)> number) {
      Value numbers = convert(b, laneConstants(b, lanes.count, number), type);
      return apply<arith::MulIOp>(b, numbers, step.value(b, type));
    };
    return apply<arith::AddIOp>(
        b, scaled(perPixel, [&](int64_t lane) { return lane / channels; }),
        scaled(perChannel, [&](int64_t lane) { return lane % channels; }));
  };
  bool isUniform = perPixel.is(0) && perChannel.is(0);
  if (!view && isUniform)
    return first.value(b);
  if (!view)
    return apply<arith::AddIOp>(
        b,
        arith::IndexCastOp::create(b, lanes.type(b.getIndexType()),
                                   offsetsAs(b.getI64Type())),
        first.value(b));

  Value loaded;
  auto offsetOf = [&](int64_t lane) {
    return lane / channels * perPixel.low() +
           lane % channels * perChannel.low();
  };
  auto isSmall = [&](const Index &step) {
    return step.isConstant() && step.low() >= 0 && step.low() <= lanes.count;
  };
  bool isKnown = isSmall(perPixel) && isSmall(perChannel);
  if (isUniform) {
    loaded = load(b, {}, view.flat, first);
  } else if (isKnown && llvm::all_of(llvm::seq(lanes.count), [&](int64_t lane) {
               return offsetOf(lane) == lane;
             })) {
    loaded = load(b, lanes, view.flat, first);
  } else if (isKnown && !lanes.mask &&
             offsetOf(lanes.count - 1) < lanes.count) {
    // Several lanes have the same element.
    loaded =
        shuffle(b, load(b, {offsetOf(lanes.count - 1) + 1}, view.flat, first),
                lanes.count, offsetOf);
  } else {
    loaded = gather(b, lanes, view.flat, first, offsetsAs(b.getI64Type()));
  }
  return convert(b, loaded, input.value.getType());
}

/// Emits the ops that `wanted` needs.
Value Body::compute(Value wanted, const Place &place, int64_t packedInner,
                    Value element) const {
  DenseSet<Value> needed = {wanted};
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(block->without_terminator())) {
    auto isComputed = [&](Value result) {
      return needed.contains(result) &&
             llvm::none_of(inputs, [&](const Input &input) {
               return input.value == result;
             });
    };
    if (llvm::none_of(op.getResults(), isComputed))
      continue;
    ops.push_back(&op);
    needed.insert_range(op.getOperands());
  }
  IRMapping values;
  values.map(block->getArgument(0), element);
  for (const Input &input : inputs)
    if (needed.contains(input.value))
      values.map(input.value, read(input, place, packedInner));
  for (Operation *op : llvm::reverse(ops))
    emitArithmetic(b, *op, values, plan.nativeF16);
  return splat(b, place.lanes, values.lookup(wanted));
}

Value Body::evaluate(const Place &place, int64_t packedInner,
                     Value element) const {
  if (!block)
    return element;
  assert(!place.lanes.scalable && "bodies run on vectors of a fixed size");
  assert((packedInner <= 1 || !dependsOnPlace() ||
          (place.channel.is(0) && place.lanes.count % packedInner == 0)) &&
         "the lanes hold whole pixels");
  return compute(block->back().getOperand(0), place, packedInner,
                 convert(b, element, block->getArgument(0).getType()));
}

} // namespace poolir
