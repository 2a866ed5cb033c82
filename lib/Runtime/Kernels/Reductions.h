//===- Reductions.h - What a target makes of its sources --------*- C++ -*-===//
//
// A reduction starts a state of N lanes, updates it with each source in
// a fixed order, and finishes by storing it. `keyShift` is to be added to the
// key of each link; only plane indices being routed have one.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_REDUCTIONS_H
#define POOLIR_LIB_RUNTIME_KERNELS_REDUCTIONS_H

#include "Vector.h"

namespace poolir::rt {
namespace {

template <bool Streams, typename V>
[[gnu::always_inline]] inline void storeSums(float *to, V sums) {
  if constexpr (Streams)
    streamLine(to, sums);
  else
    store(to, sums);
}

template <typename Accumulator>
struct Sum {
  static constexpr bool kWeighted = true;
  const float *values;
  float *sums;

  template <int N>
  Vector<Accumulator, N> start(int32_t /*keyShift*/) const {
    return Vector<Accumulator, N>{};
  }
  template <int N, typename State>
  void update(State &sum, int64_t at, const Link &link) const {
    sum += __builtin_convertvector(load<N>(values + at) * link.weight, State);
  }
  template <int N, typename State>
  Floats<N> total(const State &sum) const {
    return __builtin_convertvector(sum, Floats<N>);
  }
  template <int N, bool Streams, typename State>
  void finish(const State &sum, int64_t at) const {
    storeSums<Streams>(sums + at, total<N>(sum));
  }
};

/// Keys are only ever compared, so no key can cause a stray access (I3).
/// `Lanes` is the width of the target's vectors.
template <typename Key, int Lanes>
struct Route {
  static constexpr bool kWeighted = false;
  const float *values;
  const Key *keys;
  float *sums;

  template <int N>
  struct State {
    Floats<N> sum;
    Ints<N> keyShift;
  };

  template <int N>
  State<N> start(int32_t keyShift) const {
    // Bytes never hold plane indices.
    return {Floats<N>{}, Ints<N>{} + (sizeof(Key) > 1 ? keyShift : 0)};
  }
  template <int N>
  void update(State<N> &state, int64_t at, const Link &link) const {
    Floats<N> value = load<N>(values + at);
    Ints<N> matches;
    if constexpr (kIsWidest<N> && sizeof(Key) == 1)
      matches =
          __builtin_convertvector(load<N>(keys + at) == Key(link.key), Ints<N>);
    else
      matches = loadKeys<N>(keys + at) == state.keyShift + link.key;
    // With mask registers, that is one comparison and one addition.
    if constexpr (kIsWidest<Lanes>)
      state.sum = matches ? state.sum + value : state.sum;
    else
      state.sum += Floats<N>(Ints<N>(value) & matches);
  }
  template <int N>
  Floats<N> total(const State<N> &state) const {
    return state.sum;
  }
  template <int N, bool Streams>
  void finish(const State<N> &state, int64_t at) const {
    storeSums<Streams>(sums + at, state.sum);
  }
};

/// Finds the tap of rule I1. The first pass negates the values for min; later
/// ones add their labels to the keys found so far. A key is negative until
/// there is a tap.
template <bool IgnoreNan, bool FirstPass>
struct Search {
  static constexpr bool kWeighted = false;
  Source source;
  Target target;
  int32_t signFlip;

  template <int N>
  struct Best {
    Floats<N> value;
    Ints<N> key;
  };

  template <int N>
  Best<N> start(int32_t /*keyShift*/) const {
    return {Floats<N>{}, Ints<N>{} + INT32_MIN};
  }
  template <int N>
  void update(Best<N> &best, int64_t at, const Link &link) const {
    Floats<N> value = load<N>(source.values + at);
    Ints<N> key = Ints<N>{} + link.key;
    if constexpr (FirstPass)
      value = Floats<N>(Ints<N>(value) ^ signFlip);
    else
      key += load<N>(static_cast<const int32_t *>(source.keys) + at);
    Ints<N> isNan = value != value; // NOLINT(misc-redundant-expression)
    Ints<N> wins = IgnoreNan ? ~((value <= best.value) | isNan)
                             : (value > best.value) | isNan;
    wins = (wins | best.key) < 0;
    best = {wins ? value : best.value, wins ? key : best.key};
  }
  template <int N, bool Streams>
  void finish(const Best<N> &best, int64_t at) const {
    if (target.values)
      store(target.values + at, best.value);
    store(target.keys + at, best.key);
  }
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_REDUCTIONS_H
