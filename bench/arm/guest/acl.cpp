//===- acl.cpp - Arm Compute Library's pooling behind a C interface -------===//

#include "arm_compute/core/utils/DataTypeUtils.h"
#include "arm_compute/runtime/NEON/functions/NEPooling3dLayer.h"
#include "arm_compute/runtime/NEON/functions/NEPoolingLayer.h"
#include "arm_compute/runtime/Scheduler.h"
#include "arm_compute/runtime/Tensor.h"

#include <memory>

using namespace arm_compute;

namespace {
/// Shapes and the sizes of the window run from the innermost axis outwards.
struct Request {
  int64_t rank, type, isChannelsLast, isMax, countsPadding;
  int64_t input[5], output[5], kernel[5], strides[5], padBegin[5], padEnd[5];
  void *x, *y, *indices;
};

struct Pooling {
  Tensor x, y, indices;
  std::unique_ptr<IFunction> function;
};
} // namespace

static DataLayout layoutOf(const Request &r) {
  if (r.rank == 3)
    return DataLayout::NDHWC;
  return r.isChannelsLast ? DataLayout::NHWC : DataLayout::NCHW;
}

static void describe(Tensor &tensor, const Request &r, const int64_t *sizes,
                     DataType type) {
  TensorShape shape;
  for (int axis = 0; axis < r.rank + 2; ++axis)
    shape.set(axis, sizes[axis]);
  TensorInfo info(shape, 1, type,
                  is_data_type_quantized(type) ? QuantizationInfo(1, 0)
                                               : QuantizationInfo());
  info.set_data_layout(layoutOf(r));
  tensor.allocator()->init(info);
}

template <typename Layer, typename... Indices, typename Info>
static void configure(Pooling &p, const Info &info, Indices *...indices) {
  if (!Layer::validate(p.x.info(), p.y.info(), info, indices->info()...))
    return;
  auto layer = std::make_unique<Layer>();
  layer->configure(&p.x, &p.y, info, indices...);
  p.function = std::move(layer);
}

static void configure(Pooling &p, const Request &r) {
  PoolingType kind = r.isMax ? PoolingType::MAX : PoolingType::AVG;
  const int64_t *k = r.kernel, *s = r.strides, *b = r.padBegin, *e = r.padEnd;
  if (r.rank == 3) {
    Pooling3dLayerInfo info(
        kind, Size3D(k[0], k[1], k[2]), Size3D(s[0], s[1], s[2]),
        Padding3D(b[0], e[0], b[1], e[1], b[2], e[2]), !r.countsPadding);
    return configure<NEPooling3dLayer>(p, info);
  }
  PadStrideInfo steps(s[0], s[1], b[0], e[0], b[1], e[1],
                      DimensionRoundingType::FLOOR);
  PoolingLayerInfo info(kind, Size2D(k[0], k[1]), layoutOf(r), steps,
                        !r.countsPadding, /*fp_mixed_precision=*/false,
                        /*use_inf_as_limit=*/true,
                        /*use_kernel_indices=*/r.indices != nullptr);
  if (r.indices)
    return configure<NEPoolingLayer>(p, info, &p.indices);
  configure<NEPoolingLayer>(p, info);
}

/// Null if the library refuses the layer, or wants padded buffers for it.
extern "C" Pooling *create(const Request *request) {
  const Request &r = *request;
  constexpr DataType kTypes[] = {DataType::F32, DataType::F16,
                                 DataType::QASYMM8, DataType::QASYMM8_SIGNED};
  Scheduler::get().set_num_threads(1);
  auto p = std::make_unique<Pooling>();
  describe(p->x, r, r.input, kTypes[r.type]);
  describe(p->y, r, r.output, kTypes[r.type]);
  describe(p->indices, r, r.output, DataType::U32);
  configure(*p, r);
  if (!p->function || p->x.info()->has_padding() || p->y.info()->has_padding())
    return nullptr;
  p->x.allocator()->import_memory(r.x);
  p->y.allocator()->import_memory(r.y);
  if (r.indices)
    p->indices.allocator()->import_memory(r.indices);
  return p.release();
}

extern "C" void run(Pooling *pooling) { pooling->function->run(); }

extern "C" void destroy(Pooling *pooling) { delete pooling; }
