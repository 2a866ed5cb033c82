//===- Cpu.h - What threads need from the processor -------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_CPU_H
#define POOLIR_LIB_RUNTIME_CPU_H

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace poolir::rt {

// `relax` is one step of a spin loop. The float mode holds the rounding
// direction and the treatment of denormals.
#if defined(__x86_64__)
inline void relax() { _mm_pause(); }
inline uint64_t getFloatMode() { return _mm_getcsr(); }
inline void setFloatMode(uint64_t mode) { _mm_setcsr(unsigned(mode)); }
#elif defined(__aarch64__)
inline void relax() { asm volatile("isb"); }
inline uint64_t getFloatMode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void setFloatMode(uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode));
}
#else
inline void relax() {}
inline uint64_t getFloatMode() { return 0; }
inline void setFloatMode(uint64_t) {}
#endif

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_CPU_H
