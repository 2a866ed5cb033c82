//===- Body.h - Running a prologue or an epilogue ---------------*- C++ -*-===//
//
// The scalar code of a body runs on whatever vector a kernel has just loaded,
// or is about to store. Its further operands are read at the same place:
//
//   %r = arith.mulf %element, %scale : f32
//
// becomes, with lanes along the channels,
//
//   %s = vector.load %scales[%channel] : memref<64xf32>, vector<8xf32>
//   %r = arith.mulf %loaded, %s : vector<8xf32>
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_NEST_BODY_H
#define POOLIR_KERNELS_NEST_BODY_H

#include "Kernels/Nest/Tasks.h"
#include "Kernels/Nest/View.h"

namespace poolir {

class Body {
public:
  /// `code` runs over `array`, and may be empty. Scalar operands are read at
  /// the insertion point.
  Body(Emitter &b, const PoolSpec &spec, const Plan &plan,
       const FusedBody &code, Value array);

  explicit operator bool() const { return block != nullptr; }
  /// Makes it leave its elements as they are.
  void clear() {
    block = nullptr;
    inputs.clear();
  }
  /// The views of all that differs from place to place, besides the element.
  SmallVector<View *> views();
  bool dependsOnPlace() const;

  /// Computes what is slow and depends on the channel alone, such as a batch
  /// norm's square root, into tables in the task's scratch space. There are
  /// `groups` times `inner` channels, and `outerRank` outer dimensions.
  void tabulate(Task &task, const Index &groups, const Index &inner,
                size_t outerRank);

  /// Transforms `element`, which is at `place`. If the lanes span several
  /// pixels, `packedInner` is the size of one; otherwise it is 0.
  Value evaluate(const Place &place, int64_t packedInner, Value element) const;

private:
  /// A value of the block that is read, not computed.
  struct Input {
    Value value;
    /// What it is everywhere, or else null.
    Value scalar;
    /// Without a memref, the offsets themselves are the value.
    View view;
  };

  SmallVector<Value> findTabulated() const;
  Value read(const Input &input, const Place &place, int64_t packedInner) const;
  Value compute(Value wanted, const Place &place, int64_t packedInner,
                Value element) const;

  Emitter &b;
  Layout layout;
  const Plan &plan;
  Block *block;
  SmallVector<Input, 0> inputs;
  /// The inputs that depend on nothing but the channel.
  DenseSet<Value> perChannel;
};

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_BODY_H
