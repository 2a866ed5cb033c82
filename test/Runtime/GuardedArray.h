//===- GuardedArray.h - Arrays beside an inaccessible page ------*- C++ -*-===//

#ifndef POOLIR_TEST_RUNTIME_GUARDEDARRAY_H
#define POOLIR_TEST_RUNTIME_GUARDEDARRAY_H

#include <algorithm>
#include <cstdlib>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace poolir::test {

// Reserved pages are inaccessible until they are opened.
#ifdef _WIN32
inline size_t pageSize() { return 4096; }
inline void *reservePages(size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS);
}
inline bool openPages(void *first, size_t bytes) {
  return VirtualAlloc(first, bytes, MEM_COMMIT, PAGE_READWRITE) == first;
}
inline void releasePages(void *first, size_t /*bytes*/) {
  VirtualFree(first, 0, MEM_RELEASE);
}
#else
inline size_t pageSize() { return sysconf(_SC_PAGESIZE); }
inline void *reservePages(size_t bytes) {
  void *first =
      mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return first == MAP_FAILED ? nullptr : first;
}
inline bool openPages(void *first, size_t bytes) {
  return mprotect(first, bytes, PROT_READ | PROT_WRITE) == 0;
}
inline void releasePages(void *first, size_t bytes) { munmap(first, bytes); }
#endif

/// A copy of a vector that touches an inaccessible page at its end or its
/// beginning, so that a stray access faults in any build.
template <typename T>
class GuardedArray {
public:
  template <typename U>
  GuardedArray(const std::vector<U> &contents, bool atEnd)
      : count(contents.size()) {
    size_t page = pageSize(), bytes = count * sizeof(T);
    size_t usable = (bytes / page + 1) * page;
    length = usable + 2 * page;
    mapping = static_cast<char *>(reservePages(length));
    if (!mapping || !openPages(mapping + page, usable))
      std::abort();
    elements =
        reinterpret_cast<T *>(mapping + page + (atEnd ? usable - bytes : 0));
    std::copy(contents.begin(), contents.end(), elements);
  }
  GuardedArray(const GuardedArray &) = delete;
  GuardedArray &operator=(const GuardedArray &) = delete;
  ~GuardedArray() { releasePages(mapping, length); }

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
