//===- Avx512.h - The loads and stores that only AVX-512 has -----*- C++
//-*-===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_AVX512_H
#define POOLIR_LIB_RUNTIME_KERNELS_AVX512_H

#include "Vector.h"

namespace poolir::rt {
namespace {

[[gnu::always_inline]] inline __mmask16 firstLanes(int64_t count) {
  return __mmask16((1 << std::clamp<int64_t>(count, 0, kWidestLanes)) - 1);
}

template <typename T>
[[gnu::always_inline]] inline Vector<T, kWidestLanes> loadFirst(const T *from,
                                                                int64_t count) {
  using Result = Vector<T, kWidestLanes>;
  __mmask16 mask = firstLanes(count);
  if constexpr (sizeof(T) == sizeof(int8_t))
    return Result(_mm_maskz_loadu_epi8(mask, from));
  else if constexpr (sizeof(T) == sizeof(int32_t))
    return Result(_mm512_maskz_loadu_epi32(mask, from));
  else
    return Result(__builtin_shufflevector(
        _mm512_maskz_loadu_epi64(__mmask8(mask), from),
        _mm512_maskz_loadu_epi64(__mmask8(mask >> 8), from + 8), 0, 1, 2, 3, 4,
        5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

template <typename V>
[[gnu::always_inline]] inline void storeFirst(float *to, V vector,
                                              int64_t count) {
  _mm512_mask_storeu_ps(to, firstLanes(count), vector);
}

template <typename V>
[[gnu::always_inline]] inline void streamLine(float *to, V vector) {
  _mm512_stream_ps(to, vector);
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_AVX512_H
