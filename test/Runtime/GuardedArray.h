//===- GuardedArray.h - Arrays beside an inaccessible page ------*- C++ -*-===//

#ifndef POOLIR_TEST_RUNTIME_GUARDEDARRAY_H
#define POOLIR_TEST_RUNTIME_GUARDEDARRAY_H

#include <algorithm>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace poolir::test {

/// A copy of a vector that touches an inaccessible page at its end or its
/// beginning, so that a stray access faults in any build.
template <typename T>
class GuardedArray {
public:
  template <typename U>
  GuardedArray(const std::vector<U> &contents, bool atEnd)
      : count(contents.size()) {
    size_t page = sysconf(_SC_PAGESIZE), bytes = count * sizeof(T);
    size_t usable = (bytes / page + 1) * page;
    length = usable + 2 * page;
    mapping = static_cast<char *>(
        mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping == MAP_FAILED ||
        mprotect(mapping + page, usable, PROT_READ | PROT_WRITE) != 0)
      std::abort();
    elements =
        reinterpret_cast<T *>(mapping + page + (atEnd ? usable - bytes : 0));
    std::copy(contents.begin(), contents.end(), elements);
  }
  GuardedArray(const GuardedArray &) = delete;
  GuardedArray &operator=(const GuardedArray &) = delete;
  ~GuardedArray() { munmap(mapping, length); }

  T *data() const { return elements; }
  std::vector<T> contents() const { return {elements, elements + count}; }

private:
  size_t count;
  size_t length;
  char *mapping;
  T *elements;
};

} // namespace poolir::test

#endif // POOLIR_TEST_RUNTIME_GUARDEDARRAY_H
