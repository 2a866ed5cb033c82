//===- Guarded.h - State that threads share without the GIL -----*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_GUARDED_H
#define POOLIR_PYTHON_NATIVE_GUARDED_H

#include <mutex>
#include <pthread.h>

namespace poolir {

/// Locks the process's one `State` for as long as this lives. A fork waits for
/// the lock. The state is never destroyed, since daemon threads outlive `main`.
template <typename State>
class Guarded {
public:
  State &operator*() const { return shared().state; }
  State *operator->() const { return &shared().state; }

private:
  struct Shared {
    Shared() {
      auto unlock = [] { shared().mutex.unlock(); };
      pthread_atfork([] { shared().mutex.lock(); }, unlock, unlock);
    }
    std::mutex mutex;
    State state;
  };
  /// Made when the module loads, since a fork could interrupt a first use.
  // NOLINTNEXTLINE(bugprone-throwing-static-initialization)
  static inline Shared *const instance = new Shared;
  static Shared &shared() { return *instance; }

  std::scoped_lock<std::mutex> lock{shared().mutex};
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_GUARDED_H
