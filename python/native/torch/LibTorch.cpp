//===- LibTorch.cpp - The parts of PyTorch that we call -------------------===//

#include "LibTorch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

#include <deque>
#include <dlfcn.h>
#include <stdexcept>

using namespace poolir;
using namespace poolir::libtorch;

/// The release whose encoding of stack values we read: 2.10.
constexpr uint64_t kStackVersion = uint64_t(2) << 56 | uint64_t(10) << 48;
/// Members of c10::DeviceType and c10::ScalarType, which saved files fix.
constexpr int32_t kCpu = 0, kFloat32 = 6;

static void *libraryHandle = nullptr;

void *libtorch::find(const std::string &symbol) {
  if (void *address = dlsym(libraryHandle, symbol.c_str()))
    return address;
  throw std::runtime_error("its library lacks " + symbol);
}

namespace {
/// A function that is looked up when this is constructed.
template <typename Result, typename... Parameters>
struct Imported {
  explicit Imported(const char *symbol)
      : function(reinterpret_cast<decltype(function)>(find(symbol))) {}
  Result operator()(Parameters... arguments) const {
    return function(arguments...);
  }
  Result (*function)(Parameters...);
};

/// The C functions return 0 for success.
template <typename... Parameters>
using C = Imported<int32_t, Parameters...>;
template <typename Value>
using Getter = C<RawTensor *, Value *>;

struct Functions {
  Getter<bool> isDefined{"aoti_torch_is_defined"};
  Getter<int32_t> dtype{"aoti_torch_get_dtype"};
  Getter<int32_t> device{"aoti_torch_get_device_type"};
  Getter<int64_t> rank{"aoti_torch_get_dim"};
  Getter<int64_t *> sizes{"aoti_torch_get_sizes"};
  Getter<int64_t *> strides{"aoti_torch_get_strides"};
  Getter<const void *> data{"torch_get_const_data_ptr"};
  Getter<int64_t> offset{"aoti_torch_get_storage_offset"};
  Getter<int64_t> storageBytes{"aoti_torch_get_storage_size"};
  Imported<size_t, int32_t> elementBytes{"aoti_torch_dtype_element_size"};
  C<RawTensor **> newUndefined{"aoti_torch_new_uninitialized_tensor"};
  C<int64_t, const int64_t *, const int64_t *, int32_t, int32_t, int32_t,
    RawTensor **>
      emptyStrided{"aoti_torch_empty_strided"};
  C<RawTensor *, RawTensor *, int32_t> copy{"aoti_torch_copy_"};
  C<RawTensor *> deleteTensor{"aoti_torch_delete_tensor_object"};

  C<void *, size_t *> listSize{"torch_list_size"};
  C<void *, size_t, int64_t *> listItem{"torch_list_get_item"};
  C<void *> deleteList{"torch_delete_list"};

  C<const char *, const char *, const char *, uint32_t, void **> newLibrary{
      "aoti_torch_library_init_impl"};
  C<void *, const char *, Library::Kernel, uint64_t> addKernel{
      "torch_library_impl"};
  C<void *> deleteLibrary{"aoti_torch_delete_library_object"};

  C<uint32_t *> numThreads{"torch_get_num_threads"};
  C<int64_t, int64_t, int64_t, void (*)(int64_t, int64_t, void *), void *>
      parallelFor{"torch_parallel_for"};

  Imported<bool> isGradEnabled{"aoti_torch_grad_mode_is_enabled"};
  Imported<bool, void *> requiresGrad{"_ZNK3c1010TensorImpl13requires_gradEv"};
  Imported<RawTensor *, void *, uint64_t, RawTensor *> tangent{
      "_ZNK3c1010TensorImpl8_fw_gradEmRKN2at10TensorBaseE"};
  Imported<bool, RawTensor *> dispatchesToPython{
      "_ZN2at4impl19tensor_has_dispatchERKNS_6TensorE"};
  Imported<bool, RawTensor *> isNegated{"_ZN2at6native6is_negERKNS_6TensorE"};
  Imported<int64_t> countModes{
      "_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv"};
  Imported<RawTensor, RawTensor *, int64_t> unsqueeze{
      "_ZN2at6native9unsqueezeERKNS_6TensorEl"};
  /// Null in the releases that have no named tensors.
  bool (*hasNames)(void *) = reinterpret_cast<bool (*)(void *)>(
      dlsym(libraryHandle, "_ZN2at4impl9has_namesEPKN3c1010TensorImplE"));
};

/// These need the members of objects, and so serve only in tested releases.
struct CopyOnWrite {
  /// The state starts with the stack of hooks. We ask only if it is empty.
  Imported<const std::deque<void *> *> savedTensorHooks{
      "_ZN2at23SavedTensorDefaultHooks13get_tls_stateEv"};
  Imported<RawTensor, RawTensor *> lazyClone{
      "_ZN2at6native11_lazy_cloneERKNS_6TensorE"};
  Imported<bool, void *> canClone{
      "_ZN3c104impl3cow19has_simple_data_ptrERKNS_11StorageImplE"};
  Imported<bool, void *> isShared{
      "_ZN3c104impl3cow15is_cow_data_ptrERKNS_7DataPtrE"};
};

/// The start of c10::TensorImpl, whose first member points to its
/// c10::StorageImpl, and of that, whose first member is its c10::DataPtr.
struct Counted {
  void *virtualTable;
  uint64_t counts;
  void *firstMember;
};
} // namespace

static const Functions *api = nullptr;
static const CopyOnWrite *copyOnWrite = nullptr;
/// The virtual table of a dense tensor. Those that are sparse, quantized or
/// wrapped by a transform are of subclasses.
static const void *denseClass = nullptr;

static const void *classOf(const RawTensor &tensor) {
  return *static_cast<const void *const *>(tensor.impl);
}

template <typename Value>
static Value get(const Getter<Value> &getter, RawTensor *tensor) {
  Value value{};
  getter(tensor, &value);
  return value;
}

void libtorch::load(const std::string &library, bool isTested) {
  libraryHandle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!libraryHandle)
    throw std::runtime_error(library + " is not loaded");
  static const Functions functions;
  api = &functions;
  if (isTested) {
    static const CopyOnWrite more;
    copyOnWrite = &more;
  }
  denseClass = classOf(Tensor::allocate(kFloat32, {0}, {1}).raw());
}

void Tensor::Delete::operator()(RawTensor *handle) const {
  api->deleteTensor(handle);
}

Tensor Tensor::fromStack(uint64_t value) {
  return Tensor(llvm::bit_cast<RawTensor *>(value));
}

uint64_t Tensor::releaseToStack() {
  return llvm::bit_cast<uint64_t>(handle.release());
}

Tensor Tensor::adopt(const RawTensor &result) {
  // An undefined tensor holds no count, so it can be overwritten.
  RawTensor *handle = nullptr;
  if (api->newUndefined(&handle) != 0)
    throw std::bad_alloc();
  handle->impl = result.impl;
  return Tensor(handle);
}

Tensor Tensor::allocate(int32_t dtype, llvm::ArrayRef<int64_t> sizes,
                        llvm::ArrayRef<int64_t> strides) {
  RawTensor *handle = nullptr;
  api->emptyStrided(static_cast<int64_t>(sizes.size()), sizes.data(),
                    strides.data(), dtype, kCpu, 0, &handle);
  return Tensor(handle);
}

bool Tensor::isDefined() const { return get(api->isDefined, handle.get()); }

bool Tensor::isPlainInference() const {
  RawTensor *self = handle.get();
  return classOf(*self) == denseClass && api->countModes() == 0 &&
         !api->dispatchesToPython(self) && get(api->device, self) == kCpu &&
         !(isGradEnabled() && api->requiresGrad(self->impl)) &&
         !get(api->isDefined, api->tangent(self->impl, 0, self)) &&
         !api->isNegated(self) && !hasNames() && hasMemory();
}

bool Tensor::hasNames() const {
  return api->hasNames && api->hasNames(handle->impl);
}

bool Tensor::hasMemory() const {
  int64_t offset = get(api->offset, handle.get()), end = offset + 1;
  for (auto [size, stride] : llvm::zip_equal(sizes(), strides())) {
    if (size == 0)
      return true;
    end += (size - 1) * stride;
  }
  auto bytes = static_cast<int64_t>(api->elementBytes(dtype()));
  // PyTorch adds the offset even to a null pointer.
  return end * bytes <= storageBytes() &&
         llvm::bit_cast<int64_t>(data()) != offset * bytes;
}

int64_t Tensor::storageBytes() const {
  return get(api->storageBytes, handle.get());
}

void Tensor::checkBounds() const { adopt(api->unsqueeze(handle.get(), 0)); }

int32_t Tensor::dtype() const { return get(api->dtype, handle.get()); }

llvm::ArrayRef<int64_t> Tensor::sizes() const {
  return {get(api->sizes, handle.get()), size_t(get(api->rank, handle.get()))};
}

llvm::ArrayRef<int64_t> Tensor::strides() const {
  return {get(api->strides, handle.get()),
          size_t(get(api->rank, handle.get()))};
}

const void *Tensor::data() const { return get(api->data, handle.get()); }

bool Tensor::copyFrom(const Tensor &source) {
  return api->copy(handle.get(), source.handle.get(), /*non_blocking=*/0) == 0;
}

static Counted *storageOf(const RawTensor &tensor) {
  return static_cast<Counted *>(
      static_cast<Counted *>(tensor.impl)->firstMember);
}

void Tensor::makeCopyOnWrite() {
  // The clone goes at once, so a later write has nothing to copy.
  if (copyOnWrite && api->countModes() == 0 &&
      copyOnWrite->savedTensorHooks()->empty() &&
      copyOnWrite->canClone(storageOf(raw())))
    adopt(copyOnWrite->lazyClone(handle.get()));
}

bool Tensor::isCopyOnWrite() const {
  return copyOnWrite && copyOnWrite->isShared(static_cast<void *>(
                            &storageOf(raw())->firstMember));
}

void libtorch::takeList(uint64_t value, llvm::SmallVectorImpl<int64_t> &items) {
  auto *list = llvm::bit_cast<void *>(value);
  size_t size = 0;
  api->listSize(list, &size);
  for (size_t at = 0; at < size; ++at)
    api->listItem(list, at, &items.emplace_back());
  api->deleteList(list);
}

std::optional<uint64_t> libtorch::takeOptional(uint64_t value) {
  std::unique_ptr<uint64_t> item(llvm::bit_cast<uint64_t *>(value));
  return item ? std::optional(*item) : std::nullopt;
}

bool libtorch::isGradEnabled() { return api->isGradEnabled(); }

int32_t libtorch::getNumThreads() {
  uint32_t count = 1;
  api->numThreads(&count);
  return static_cast<int32_t>(count);
}

void libtorch::parallelFor(int64_t count,
                           void (*task)(int64_t, int64_t, void *),
                           void *context) {
  api->parallelFor(0, count, /*grain_size=*/1, task, context);
}

void Library::Delete::operator()(void *handle) const {
  api->deleteLibrary(handle);
}

Library::Library(const char *dispatchKey) {
  void *created = nullptr;
  if (api->newLibrary("aten", dispatchKey, "poolir", 0, &created) != 0)
    throw std::runtime_error(std::string("it refused the key ") + dispatchKey);
  handle.reset(created);
}

void Library::add(const char *op, Kernel kernel) {
  if (api->addKernel(handle.get(), op, kernel, kStackVersion) != 0)
    throw std::runtime_error(std::string("it refused a kernel for ") + op);
}
