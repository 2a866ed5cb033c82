//===- Backward.h - Gradients and unpooling ---------------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_BACKWARD_BACKWARD_H
#define POOLIR_KERNELS_BACKWARD_BACKWARD_H

#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// Writes each element once, as the sum over the windows that hold it.
void emitGather(Kernel &kernel);

/// Zeroes the image, and adds each window's gradient at its index.
void emitScatter(const Kernel &kernel);

/// Has `emit` compute the gradient of one band of padded rows at a time, and
/// adds what the padding gets to the elements that it repeats.
void emitFolded(const Kernel &kernel, function_ref<void(Kernel &)> emit);

void emitUnpool(const Kernel &kernel);

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_BACKWARD_H
