//===- Groups.h - The inner loops along the rows ----------------*- C++ -*-===//
//
// With one channel and a stride of 2, the even columns of a row take their
// shares from consecutive windows, and so do the odd ones. Each of these phases
// is summed in a vector, and the two are interleaved into a group of columns:
//
//   windows   0       1       2
//   even      x0      x2      x4
//   odd           x1      x3      x5
//
// There are as many phases as the stride says.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_GROUPS_H
#define POOLIR_LIB_RUNTIME_KERNELS_GROUPS_H

#include "Gather.h"

namespace poolir::rt {
namespace {

/// Vector number `Part` of what the lanes of `phases` give when taken in turns.
template <size_t Part, size_t Stride, size_t Last = Stride - 1, typename V,
          size_t... I>
[[gnu::always_inline]] inline V interleave(const V *phases,
                                           std::index_sequence<I...> lanes) {
  constexpr size_t kLanes = sizeof...(I), kFirst = Part * kLanes;
  if constexpr (Last == 0)
    return __builtin_shufflevector(phases[0], phases[0],
                                   (kFirst + I) / Stride...);
  else
    return __builtin_shufflevector(
        interleave<Part, Stride, Last - 1>(phases, lanes), phases[Last],
        ((kFirst + I) % Stride == Last ? kLanes + (kFirst + I) / Stride
                                       : I)...);
}

/// Evenly spaced groups.
struct Line {
  int64_t count;
  Offsets step;
};

/// The groups of a tile that have the same links.
struct Groups {
  /// The links of each phase, and their end.
  const Link *phases[kMaxRowStride + 1];
  /// Along the planes and the three axes, with the longest last.
  Line lines[1 + kAxes];
  float *target;
  /// How many of a group's columns exist.
  int64_t columns;
  /// The distance to the next tile's targets.
  int64_t ahead;
  /// A plane index also counts the targets. The mask is 0 for other keys.
  int64_t firstKey;
  int32_t keyMask;
  bool streams;
};

/// Sums a group for each G: a vector for each phase P, with a lane for each I.
template <typename Op, size_t... P, size_t... I, size_t... G>
[[gnu::always_inline]] inline void
reduceGroups(const Op &op, const Groups &groups, Offsets at, Offsets step,
             std::index_sequence<P...>, std::index_sequence<I...> lanes,
             std::index_sequence<G...> each) {
  constexpr int N = sizeof...(I), kStride = sizeof...(P);
  Floats<N> sums[sizeof...(G)][kStride];
  auto sumPhase = [&](int phase) __attribute__((always_inline)) {
    decltype(op.template start<N>(0)) states[] = {
        op.template start<N>(int32_t(at.plus(G, step).key + phase))...};
    if constexpr (!Op::kWeighted) {
      const Ints<N> columns{int32_t(I * kStride)...};
      int32_t mask = sizeof *op.keys > 1 ? groups.keyMask : 0;
      ((states[G].keyShift = (states[G].keyShift + columns) & mask), ...);
    }
    updateStates<N>(op, states, groups.phases[phase], groups.phases[phase + 1],
                    at, step, each);
    ((sums[G][phase] = op.template total<N>(states[G])), ...);
  };
  (sumPhase(P), ...);
  auto storeAll = [&](auto put) __attribute__((always_inline)) {
    auto storeGroup =
        [&](float *to, const Floats<N> *phases) __attribute__((always_inline)) {
          (put(to + P * N, interleave<P, kStride>(phases, lanes),
               groups.columns - int64_t(P * N)),
           ...);
        };
    (storeGroup(groups.target + at.plus(G, step).target, sums[G]), ...);
  };
  if constexpr (kIsWidest<N>)
    if (groups.streams)
      return storeAll([](float *to, Floats<N> vector, int64_t count) {
        if (count > 0)
          streamLine(to, vector);
      });
  storeAll([&](float *to, Floats<N> vector, [[maybe_unused]] int64_t count) {
    __builtin_prefetch(to + groups.ahead, 1);
    if constexpr (kIsWidest<N>)
      storeFirst(to, vector, count);
    else
      store(to, vector);
  });
}

template <int N, int Stride, typename Op>
[[gnu::noinline]] void reduceLines(const Op &givenOp, const Groups &given) {
  // Copies, which the compiler knows that no store can change.
  const Op op = givenOp;
  const Groups groups = given;
  const Line *lines = groups.lines, &last = lines[kAxes];
  // A line that is too short has each of its groups summed several times over.
  bool isShort = last.count < kUnroll;
  Offsets step = isShort ? Offsets{} : last.step;
  for (int64_t i = 0; i < lines[0].count; ++i)
    for (int64_t j = 0; j < lines[1].count; ++j)
      for (int64_t k = 0; k < lines[2].count; ++k) {
        Offsets start = Offsets{0, 0, groups.firstKey}
                            .plus(i, lines[0].step)
                            .plus(j, lines[1].step)
                            .plus(k, lines[2].step);
        forEachGroup(last.count, isShort ? 1 : kUnroll,
                     [&](int64_t first) __attribute__((always_inline)) {
                       reduceGroups(op, groups, start.plus(first, last.step),
                                    step, std::make_index_sequence<Stride>(),
                                    std::make_index_sequence<N>(),
                                    std::make_index_sequence<kUnroll>());
                     });
      }
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_GROUPS_H
