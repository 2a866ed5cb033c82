//===- Buffer.h - Heap arrays whose allocation can fail ---------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_BUFFER_H
#define POOLIR_LIB_RUNTIME_BUFFER_H

#include "Status.h"

#include <cinttypes>
#include <cstdlib>

namespace poolir::rt {

/// An uninitialized array that starts on a cache line.
template <typename T>
class Buffer {
public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { std::free(block); }

  /// May be called once.
  [[nodiscard]] poolrt_status allocate(int64_t count) {
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count + kAlignment, sizeof(T), &bytes))
      block = static_cast<char *>(std::malloc(bytes));
    if (!block)
      return fail(POOLRT_OUT_OF_MEMORY,
                  "no memory for %" PRId64 " scratch elements", count);
    // Plain malloc reuses a freed block far more readily than aligned_alloc.
    size_t skip = -reinterpret_cast<uintptr_t>(block) % kAlignment;
    elements = reinterpret_cast<T *>(block + skip);
    return POOLRT_OK;
  }

  T *data() const { return elements; }
  T &operator[](int64_t index) const { return elements[index]; }

private:
  static constexpr int kAlignment = 64;
  char *block = nullptr;
  T *elements = nullptr;
};

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_BUFFER_H
