//===- Queue.h - The additions of a scatter ---------------------*- C++ -*-===//
//
// Indices are decoded in vectors, and gradients are added one by one. A queue
// lies between the two. Neighbouring windows often have the same winner, so
// their additions would wait for each other if they were made in order.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_BACKWARD_QUEUE_H
#define POOLIR_KERNELS_BACKWARD_QUEUE_H

#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// The most additions that are decoded before they are made.
constexpr int64_t kQueueLength = 1024;

/// Arrays of gradients, and of the offsets in a region at which to add them.
struct Queue {
  Value offsets, gradients;
};

/// Makes the first `count` additions, to the region at `origin` of the image.
void drain(const Kernel &kernel, const Queue &queue, const Index &count,
           const Index &origin);

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_QUEUE_H
