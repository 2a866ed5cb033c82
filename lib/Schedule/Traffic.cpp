//===- Traffic.cpp - What a kernel's accesses ask of the caches -----------===//

#include "Schedule/Traffic.h"
#include "Analysis/Limits.h"
#include "Schedule/Footprint.h"
#include "Schedule/Instructions.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace poolir {

static Value rootOf(Value memref) {
  while (isa_and_nonnull<memref::ReinterpretCastOp, UnrealizedConversionCastOp>(
      memref.getDefiningOp()))
    memref = memref.getDefiningOp()->getOperand(0);
  return memref;
}

Traffic::Traffic(Control &control) : scopes(control.scopes()) {
  addScope(0, control);
}

/// Goes in the order of the code.
void Traffic::addScope(unsigned scope, Control &control) {
  ArrayRef<unsigned> children = scopes[scope].children;
  for (Operation &op : *scopes[scope].block) {
    add(&op, scope, control);
    while (!children.empty() &&
           scopes[children.front()].block->getParentOp() == &op)
      addScope(children.consume_front(), control);
  }
}

void Traffic::add(Operation *op, unsigned scope, Control &control) {
  bool isStore =
      isa<vector::StoreOp, vector::MaskedStoreOp, memref::StoreOp>(op);
  if (!isStore &&
      !isa<vector::LoadOp, vector::MaskedLoadOp, memref::LoadOp>(op))
    return;
  // The one index follows the memref.
  auto place = llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<MemRefType>(operand.getType());
  });
  auto type = cast<MemRefType>((*place).getType());
  std::optional<unsigned> address =
      type.getRank() == 1 ? control.watch(*std::next(place), scope)
                          : std::nullopt;
  if (!address)
    return;
  Value root = rootOf(*place);
  auto *buffer = llvm::find_if(
      buffers, [&](const Buffer &each) { return each.memref == root; });
  if (buffer == buffers.end()) {
    buffer = &buffers.emplace_back(Buffer{root, std::nullopt});
    if (isa_and_nonnull<memref::AllocOp, memref::ViewOp>(
            root.getDefiningOp()) &&
        !cast<MemRefType>(root.getType()).hasStaticShape())
      buffer->size =
          control.watch(root.getDefiningOp()->getOperands().back(), 0);
  }
  Value value = !isStore                         ? op->getResult(0)
                : isa<vector::MaskedStoreOp>(op) ? op->getOperands().back()
                                                 : op->getOperand(0);
  int64_t bytes = sizeInBytes(value.getType());
  if (auto store = dyn_cast<vector::StoreOp>(op))
    buffer->isStreamed |= store.getNontemporal();
  accesses.push_back({scope, unsigned(buffer - buffers.begin()), *address,
                      bytes, sizeInBytes(type.getElementType()), isStore,
                      buffer->lastStore});
  if (isStore)
    buffer->lastStore = accesses.size() - 1;
}

/// The share of an access's addresses at which `bytes` cross a multiple of
/// `boundary`.
static double crossings(const Motion &motion, int64_t elementBytes,
                        int64_t bytes, int64_t boundary) {
  int64_t period = boundary;
  for (int64_t step : motion.steps)
    period = std::gcd(period, step % boundary * elementBytes);
  int64_t count = 0;
  for (int64_t at = llvm::mod(motion.middle % boundary * elementBytes, period);
       at < boundary; at += period)
    count += at + bytes > boundary ? 1 : 0;
  return double(count * period) / double(boundary);
}

namespace {
/// The accesses of one block to one buffer that move alike.
struct Group {
  const Traffic::Access *first;
  const Motion *motion;
  SmallVector<double> offsets;
};

/// The loads and the stores of some loops, for each buffer.
using Touched = SmallVector<std::array<Footprint, 2>, 4>;

class Misses {
public:
  Misses(ArrayRef<Scope> scopes, ArrayRef<Frequency> frequencies,
         ArrayRef<Traffic::Buffer> buffers, ArrayRef<double> sizes)
      : scopes(scopes), frequencies(frequencies), buffers(buffers),
        sizes(sizes), once(scopes.size(), Touched(buffers.size())), whole(once),
        own(once) {}

  void add(Group &group);
  /// What a cache of `capacity` misses of each buffer, if calls repeat.
  SmallVector<Footprint> beyond(double capacity) const;
  double crowding(size_t buffer, double followed) const;

private:
  Footprint merged(const Touched &touched, size_t buffer) const;
  double evicted(unsigned loop, double capacity) const;

  ArrayRef<Scope> scopes;
  ArrayRef<Frequency> frequencies;
  ArrayRef<Traffic::Buffer> buffers;
  ArrayRef<double> sizes;
  /// For each loop and for the function: what one iteration touches, what all
  /// do, and what one does outside of further loops.
  SmallVector<Touched, 0> once, whole, own;
};
} // namespace

void Misses::add(Group &group) {
  const Traffic::Access &access = *group.first;
  llvm::sort(group.offsets);
  SmallVector<Repetition> repetitions;
  auto addTo = [&](Touched &touched, double runs) {
    // A block under a branch may touch less than its loops span.
    Footprint spanned =
        footprintOf(group.offsets, double(access.bytes), repetitions);
    double most = footprintOf(group.offsets, double(access.bytes), {}).bytes *
                  frequencies[access.scope].runs / runs;
    touched[access.buffer][access.isStore] +=
        spanned * std::min(most / spanned.bytes, 1.0);
  };
  unsigned loop = scopes[access.scope].loop;
  addTo(own[loop], frequencies[loop].runs);
  for (; loop != 0; loop = scopes[scopes[loop].parent].loop) {
    addTo(once[loop], frequencies[loop].runs);
    repetitions.push_back(
        {std::abs(group.motion->strides[scopes[loop].depth - 1]) *
             double(access.elementBytes),
         frequencies[loop].trips()});
    addTo(whole[loop], frequencies[loop].entries);
  }
  addTo(once[0], 1);
  addTo(whole[0], 1);
}

/// What is both stored and loaded is mostly the same bytes.
Footprint Misses::merged(const Touched &touched, size_t buffer) const {
  const auto &[loads, stores] = touched[buffer];
  Footprint larger = loads.bytes > stores.bytes ? loads : stores;
  return larger.bytes > sizes[buffer] ? larger * (sizes[buffer] / larger.bytes)
                                      : larger;
}

/// The share of one iteration's lines that are gone by the next. A cache begins
/// to lose some when it is half full.
double Misses::evicted(unsigned loop, double capacity) const {
  double bytes = 0;
  for (size_t buffer : llvm::seq(buffers.size()))
    bytes += merged(once[loop], buffer).bytes;
  return std::clamp(bytes / capacity - 0.5, 0.0, 1.0);
}

SmallVector<Footprint> Misses::beyond(double capacity) const {
  SmallVector<Footprint> missed(buffers.size());
  // The share of each loop's iterations that find nothing of the last.
  SmallVector<double> cold(scopes.size());
  for (auto [number, scope] : llvm::enumerate(scopes)) {
    if (scope.loop != number)
      continue;
    double lost = evicted(number, capacity);
    double reached = number ? cold[scopes[scope.parent].loop] : lost;
    // A function that does not fit is like a loop that runs once.
    cold[number] = number ? reached * lost : lost;
    for (auto [buffer, total] : llvm::enumerate(missed)) {
      total += merged(whole[number], buffer) *
               ((reached - cold[number]) * frequencies[number].entries);
      total += merged(own[number], buffer) *
               (cold[number] * frequencies[number].runs);
    }
  }
  return missed;
}

/// The share of a buffer's accesses in streams beyond so many.
double Misses::crowding(size_t buffer, double followed) const {
  double crowded = 0, all = 0;
  for (auto [touched, frequency] : llvm::zip_equal(own, frequencies)) {
    Footprint step = merged(touched, buffer);
    all += step.bytes * frequency.runs;
    if (step.runs > followed)
      crowded += step.bytes * frequency.runs * (1 - followed / step.runs);
  }
  return all > 0 ? crowded / all : 0;
}

static double sizeOf(const Traffic::Buffer &buffer, const Shapes &shapes,
                     ArrayRef<Motion> motions) {
  auto type = cast<MemRefType>(buffer.memref.getType());
  double elements = HUGE_VAL;
  if (auto argument = dyn_cast<BlockArgument>(buffer.memref))
    elements = double(llvm::product_of(shapes[argument.getArgNumber()]));
  else if (type.hasStaticShape())
    elements = double(type.getNumElements());
  else if (buffer.size)
    elements = double(motions[*buffer.size].middle);
  return elements * double(sizeInBytes(type.getElementType()));
}

/// A load cannot take its bytes from several stores that are still under way.
/// It waits once for each run of the stores, unless that run is so long that
/// its first stores are done.
void Traffic::countStall(const Access &load, const Motion &motion,
                         ArrayRef<Frequency> frequencies, Tally &block) const {
  // The ops that a core has in flight.
  constexpr double kWindow = 200;
  const Access &store = accesses[*load.lastStore];
  unsigned common = load.scope;
  for (unsigned other = store.scope; common != other;) {
    unsigned &later = common > other ? common : other;
    later = scopes[later].parent;
  }
  double runs = frequencies[common].runs;
  double ops =
      frequencies[store.scope].runs / runs * double(scopes[store.scope].size);
  auto stored =
      int64_t(llvm::bit_floor<uint64_t>(std::min(store.bytes, kCacheLine)));
  double misfits = crossings(motion, load.elementBytes,
                             std::min(load.bytes, kCacheLine), stored);
  double stalls = misfits * std::min(runs / frequencies[load.scope].runs, 1.0);
  block[Unit::Stall] = std::max(block[Unit::Stall],
                                stalls / (1 + ops * ops / (kWindow * kWindow)));
}

/// The share of a group's lines that come soon after a step that skips memory,
/// before a prefetcher has caught up.
static double farShare(const Group &group, ArrayRef<Scope> scopes,
                       ArrayRef<Frequency> frequencies) {
  constexpr double kFollowedBytes = 1024, kLateBytes = 512;
  const Traffic::Access &access = *group.first;
  double covered = double(access.bytes) * double(group.offsets.size());
  unsigned loop = scopes[access.scope].loop;
  for (double stride : llvm::reverse(group.motion->strides)) {
    double step = std::abs(stride) * double(access.elementBytes);
    if (step > covered + kFollowedBytes)
      return std::min(kLateBytes / covered, 1.0);
    covered += step * std::max(frequencies[loop].trips() - 1, 0.0);
    loop = scopes[scopes[loop].parent].loop;
  }
  return 0;
}

/// Adds the lines that one run of each block touches beyond the ways of their
/// sets, and those that it stores to beyond what a core holds open. Groups move
/// apart, so the fullest set of each is taken to be the same one.
static void countConflicts(ArrayRef<Group> groups, const Caches &caches,
                           MutableArrayRef<Tally> blocks) {
  constexpr int64_t kOpenStreams = 4;
  int64_t sets = caches.firstBytes / caches.firstWays / kCacheLine;
  SmallVector<int64_t> taken(blocks.size());
  for (const Group &group : groups) {
    llvm::SmallDenseMap<int64_t, int64_t, 16> used;
    Tally &block = blocks[group.first->scope];
    int64_t &before = taken[group.first->scope];
    int64_t previous = INT32_MIN, fullest = 0, streams = 0;
    for (double offset : group.offsets) {
      auto line = int64_t(offset / kCacheLine);
      if (line == previous)
        continue;
      streams += line > previous + 1 ? 1 : 0;
      previous = line;
      int64_t rivals = ++used[llvm::mod(line, sets)];
      fullest = std::max(fullest, rivals);
      block[Unit::Conflict] += rivals > caches.firstWays ? 1 : 0;
      block[Unit::SharedConflict] +=
          rivals > 1 && before + rivals > caches.firstWays ? 1 : 0;
    }
    before += fullest - 1;
    if (group.first->isStore)
      block[Unit::StoreStream] +=
          double(std::max<int64_t>(streams - kOpenStreams, 0));
  }
}

Tally Traffic::count(const Machine &machine, const Shapes &shapes,
                     ArrayRef<Frequency> frequencies, ArrayRef<Motion> motions,
                     MutableArrayRef<Tally> blocks) const {
  SmallVector<Group, 0> groups;
  for (const Access &access : accesses) {
    const Frequency &frequency = frequencies[access.scope];
    if (frequency.runs == 0)
      continue;
    const Motion &motion = motions[access.address];
    int64_t piece = std::min(access.bytes, machine.vectorBits / 8);
    Tally &block = blocks[access.scope];
    block[access.isStore ? Unit::SplitStore : Unit::SplitLoad] +=
        crossings(motion, access.elementBytes, piece, kCacheLine) *
        double(access.bytes) / double(piece);

    if (!access.isStore && access.lastStore)
      countStall(access, motion, frequencies, block);

    auto others = llvm::reverse(groups);
    auto group = llvm::find_if(others, [&](const Group &each) {
      return std::tie(each.first->scope, each.first->buffer,
                      each.first->isStore, each.motion->steps) ==
             std::tie(access.scope, access.buffer, access.isStore,
                      motion.steps);
    });
    (group == others.end() ? groups.emplace_back(Group{&access, &motion, {}})
                           : *group)
        .offsets.push_back(double(motion.middle) * double(access.elementBytes));
  }

  auto sizes = llvm::map_to_vector(buffers, [&](const Buffer &buffer) {
    return sizeOf(buffer, shapes, motions);
  });
  Misses misses(scopes, frequencies, buffers, sizes);
  SmallVector<double> accessed(buffers.size(), 1), jumped(buffers.size());
  for (Group &group : groups) {
    misses.add(group);
    const Access &first = *group.first;
    double bytes = double(first.bytes) * double(group.offsets.size()) *
                   frequencies[first.scope].runs;
    accessed[first.buffer] += bytes;
    jumped[first.buffer] += bytes * farShare(group, scopes, frequencies);
  }
  countConflicts(groups, machine.caches, blocks);

  struct Level {
    int64_t capacity;
    Unit read, write, run, crowded, far;
  };
  const Caches &caches = machine.caches;
  constexpr double kFollowedStreams = 8;
  bool prefetches = llvm::any_of(
      blocks, [](const Tally &block) { return block[Unit::Prefetch] > 0; });
  Tally lines;
  for (Level level :
       {Level{caches.firstBytes, Unit::FirstRead, Unit::FirstWrite,
              Unit::FirstRun, Unit::FirstCrowded, Unit::FirstFar},
        Level{caches.secondBytes, Unit::SecondRead, Unit::SecondWrite,
              Unit::SecondRun, Unit::SecondCrowded, Unit::SecondFar},
        Level{caches.lastBytes, Unit::LastRead, Unit::LastWrite, Unit::LastRun,
              Unit::LastCrowded, Unit::LastFar}}) {
    SmallVector<Footprint> all = misses.beyond(double(level.capacity));
    for (auto [number, buffer, missed] : llvm::enumerate(buffers, all)) {
      double count = missed.bytes / kCacheLine;
      if (buffer.isStreamed) {
        lines[Unit::StreamedLine] += level.read == Unit::FirstRead ? count : 0;
        continue;
      }
      Unit unit = buffer.lastStore ? level.write : level.read;
      lines[unit] += count;
      lines[level.run] += missed.runs;
      lines[level.crowded] += count * misses.crowding(number, kFollowedStreams);
      lines[level.far] += count * jumped[number] / accessed[number];
      if (unit == Unit::SecondRead && !prefetches)
        lines[Unit::UnannouncedLine] += count * misses.crowding(number, 1);
    }
  }
  return lines;
}

} // namespace poolir
