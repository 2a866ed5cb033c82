//===- OpenMP.h - Running kernels on a framework's threads ------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_OPENMP_H
#define POOLIR_PYTHON_NATIVE_OPENMP_H

#include <cstdint>

namespace poolir {

/// Sends this thread's parallel loops to an OpenMP team of `size` threads,
/// whose idle members would otherwise spin on the cores that the runtime's pool
/// needs. `entry` is the address of GOMP_parallel in the OpenMP library that
/// the framework has loaded. A size of 0 returns to the pool.
void useOpenMPTeam(uintptr_t entry, int32_t size);

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_OPENMP_H
