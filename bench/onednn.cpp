// oneDNN's pooling primitives behind a C interface, for onednn.py.
#include <dnnl.hpp>
#include <omp.h>

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>

using dnnl::memory;

/// One layer. Sizes are logical (N, C, spatial), and a dilation of 0 is dense.
struct Request {
  const char *algorithm, *type, *format;
  int64_t spatialRank, training;
  const int64_t *input, *output, *kernel, *strides, *dilations, *padBegin,
      *padEnd;
};

/// A primitive with its scratchpad and, once bound, the caller's buffers.
struct Primitive {
  dnnl::pooling_forward::primitive_desc forward;
  dnnl::primitive primitive;
  dnnl::stream stream;
  std::unordered_map<int, memory> arguments;
  bool isBackward;
};

namespace {
thread_local std::string lastError;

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

std::unique_ptr<Primitive> create(const Request &request, bool isBackward) {
  using Algorithm = dnnl::algorithm;
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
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
      isBackward});
}
} // namespace

extern "C" {
const char *getLastError() { return lastError.c_str(); }

void setThreads(int count) { omp_set_num_threads(count); }

/// Returns null, with a message in getLastError, if oneDNN refuses the layer.
Primitive *createPrimitive(const Request *request, bool isBackward) {
  try {
    return create(*request, isBackward).release();
  } catch (const std::exception &error) {
    lastError = error.what();
    return nullptr;
  }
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
  if (workspace)
    bind(DNNL_ARG_WORKSPACE, self->forward.workspace_desc(), workspace);
}

void execute(Primitive *self) {
  self->primitive.execute(self->stream, self->arguments);
  self->stream.wait();
}
}
