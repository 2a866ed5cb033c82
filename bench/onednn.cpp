// oneDNN's pooling primitives, and the elementwise ones that surround them in
// a network, behind a C interface for onednn.py.
#include <dnnl.hpp>
#include <omp.h>

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>

using dnnl::memory;
using Algorithm = dnnl::algorithm;

/// One layer. Sizes are logical (N, C, spatial), and a dilation of 0 is dense.
struct Request {
  const char *algorithm, *type, *format;
  int64_t spatialRank, training;
  const int64_t *input, *output, *kernel, *strides, *dilations, *padBegin,
      *padEnd;
  /// Null, or what the forward op applies to each result, with its constants.
  const char *postOp;
  float alpha, beta;
};

/// A primitive with its scratchpad and, once bound, the caller's buffers.
struct Primitive {
  dnnl::pooling_forward::primitive_desc forward;
  dnnl::primitive primitive;
  dnnl::stream stream;
  std::unordered_map<int, memory> arguments;
  bool isBackward;
  bool postOpReadsInput;
};

namespace {
thread_local std::string lastError;

/// The batch norm's, as in chains/catalogue.py.
constexpr float kEpsilon = 1e-5F;

const dnnl::engine &getEngine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

template <typename T>
T lookUp(const std::map<std::string, T> &table, const char *name) {
  const auto found = table.find(name);
  if (found == table.end())
    throw std::invalid_argument(std::string("oneDNN has no '") + name + "'");
  return found->second;
}

memory::desc describe(const Request &request, const int64_t *sizes) {
  using Type = memory::data_type;
  using Tag = memory::format_tag;
  const auto type = lookUp<Type>({{"float32", Type::f32},
                                  {"float16", Type::f16},
                                  {"bfloat16", Type::bf16},
                                  {"int32", Type::s32},
                                  {"int8", Type::s8},
                                  {"uint8", Type::u8}},
                                 request.type);
  const bool is2d = request.spatialRank == 2;
  const auto tag =
      lookUp<Tag>({{"channels_first", is2d ? Tag::nchw : Tag::ncdhw},
                   {"channels_last", is2d ? Tag::nhwc : Tag::ndhwc},
                   {"blocked4", is2d ? Tag::nChw4c : Tag::nCdhw4c},
                   {"blocked8", is2d ? Tag::nChw8c : Tag::nCdhw8c},
                   {"blocked16", is2d ? Tag::nChw16c : Tag::nCdhw16c}},
                  request.format);
  return {memory::dims(sizes, sizes + request.spatialRank + 2), type, tag};
}

Algorithm lookUpElementwise(const char *name) {
  return lookUp<Algorithm>({{"relu", Algorithm::eltwise_relu},
                            {"clip", Algorithm::eltwise_clip},
                            {"linear", Algorithm::eltwise_linear},
                            {"add", Algorithm::binary_add},
                            {"subtract", Algorithm::binary_sub},
                            {"multiply", Algorithm::binary_mul},
                            {"equal", Algorithm::binary_eq}},
                           name);
}

dnnl::post_ops describePostOps(const Request &request) {
  dnnl::post_ops ops;
  if (!request.postOp)
    return ops;
  const Algorithm algorithm = lookUpElementwise(request.postOp);
  if (algorithm == Algorithm::binary_sub || algorithm == Algorithm::binary_eq)
    ops.append_binary(algorithm, describe(request, request.input));
  else
    ops.append_eltwise(algorithm, request.alpha, request.beta);
  return ops;
}

std::unique_ptr<Primitive> createPooling(const Request &request,
                                         bool isBackward) {
  const dnnl::engine &engine = getEngine();
  const auto algorithm = lookUp<Algorithm>(
      {{"max", Algorithm::pooling_max},
       {"avg_exclude_padding", Algorithm::pooling_avg_exclude_padding},
       {"avg_include_padding", Algorithm::pooling_avg_include_padding}},
      request.algorithm);
  const auto axes = [&](const int64_t *values) {
    return memory::dims(values, values + request.spatialRank);
  };
  const memory::desc input = describe(request, request.input);
  const memory::desc output = describe(request, request.output);
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const dnnl::post_ops postOps = describePostOps(request);
  attributes.set_post_ops(postOps);

  const dnnl::pooling_forward::primitive_desc forward(
      engine,
      request.training ? dnnl::prop_kind::forward_training
                       : dnnl::prop_kind::forward_inference,
      algorithm, input, output, axes(request.strides), axes(request.kernel),
      axes(request.dilations), axes(request.padBegin), axes(request.padEnd),
      attributes);
  dnnl::primitive_desc chosen = forward;
  if (isBackward)
    chosen = dnnl::pooling_backward::primitive_desc(
        engine, algorithm, input, output, axes(request.strides),
        axes(request.kernel), axes(request.dilations), axes(request.padBegin),
        axes(request.padEnd), forward, attributes);
  return std::make_unique<Primitive>(Primitive{
      forward,
      dnnl::primitive(chosen),
      dnnl::stream(engine),
      {{DNNL_ARG_SCRATCHPAD, memory(chosen.scratchpad_desc(), engine)}},
      isBackward,
      postOps.len() > 0 && postOps.kind(0) == dnnl::primitive::kind::binary});
}

/// An elementwise primitive over the layer's input, bound to `buffers`: the
/// destination, and then the operands in the order of `slots` below.
std::unique_ptr<Primitive> createPass(const Request &request,
                                      const std::string &name,
                                      void *const *buffers) {
  const dnnl::engine &engine = getEngine();
  const memory::desc image = describe(request, request.input);
  const auto bound = [&](const dnnl::primitive_desc &desc,
                         std::initializer_list<int> slots) {
    auto result = std::make_unique<Primitive>();
    result->primitive = dnnl::primitive(desc);
    result->stream = dnnl::stream(engine);
    for (const int slot : slots)
      result->arguments[slot] = memory(
          desc.query_md(dnnl::query::exec_arg_md, slot), engine, *buffers++);
    return result;
  };
  const auto inference = dnnl::prop_kind::forward_inference;
  if (name == "norm_relu") {
    using Flags = dnnl::normalization_flags;
    return bound(dnnl::batch_normalization_forward::primitive_desc(
                     engine, inference, image, image, kEpsilon,
                     Flags::use_global_stats | Flags::use_scale |
                         Flags::use_shift | Flags::fuse_norm_relu),
                 {DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE,
                  DNNL_ARG_SCALE, DNNL_ARG_SHIFT});
  }
  if (name == "silu")
    return bound(dnnl::eltwise_forward::primitive_desc(engine, inference,
                                                       Algorithm::eltwise_swish,
                                                       image, image, 1.0F),
                 {DNNL_ARG_DST, DNNL_ARG_SRC});
  if (name == "relu_grad") {
    const dnnl::eltwise_forward::primitive_desc relu(
        engine, dnnl::prop_kind::forward_training, Algorithm::eltwise_relu,
        image, image, 0.0F);
    return bound(
        dnnl::eltwise_backward::primitive_desc(engine, Algorithm::eltwise_relu,
                                               image, image, image, 0.0F, relu),
        {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_SRC});
  }
  const Algorithm algorithm = lookUpElementwise(name.c_str());
  return bound(
      dnnl::binary::primitive_desc(engine, algorithm, image, image, image),
      {DNNL_ARG_DST, DNNL_ARG_SRC_0, DNNL_ARG_SRC_1});
}

/// Returns null, with a message in getLastError, if oneDNN refuses.
template <typename Create>
Primitive *createOrNull(Create create) {
  try {
    return create().release();
  } catch (const std::exception &error) {
    lastError = error.what();
    return nullptr;
  }
}
} // namespace

extern "C" {
const char *getLastError() { return lastError.c_str(); }

void setThreads(int count) { omp_set_num_threads(count); }

Primitive *createPrimitive(const Request *request, bool isBackward) {
  return createOrNull([&] { return createPooling(*request, isBackward); });
}

Primitive *createElementwise(const Request *request, const char *name,
                             void *const *buffers) {
  return createOrNull([&] { return createPass(*request, name, buffers); });
}

void destroyPrimitive(Primitive *self) { delete self; }

int64_t getWorkspaceBytes(const Primitive *self) {
  return static_cast<int64_t>(self->forward.workspace_desc().get_size());
}

/// `input` and `output` are the forward op's, or their gradients.
void bindBuffers(Primitive *self, void *input, void *output, void *workspace) {
  const auto bind = [&](int slot, const memory::desc &desc, void *data) {
    self->arguments[slot] = memory(desc, self->forward.get_engine(), data);
  };
  bind(self->isBackward ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC,
       self->forward.src_desc(), input);
  bind(self->isBackward ? DNNL_ARG_DIFF_DST : DNNL_ARG_DST,
       self->forward.dst_desc(), output);
  if (self->postOpReadsInput)
    bind(DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1,
         self->forward.src_desc(), input);
  if (workspace)
    bind(DNNL_ARG_WORKSPACE, self->forward.workspace_desc(), workspace);
}

void execute(Primitive *self) {
  self->primitive.execute(self->stream, self->arguments);
  self->stream.wait();
}
}
