//===- Isolation.cpp - Keeping the caller safe from LLVM ------------------===//
//
// Each job gets a thread of its own, so none is left over for a fork to lose.
// LLVM's CrashRecoveryContext is of no use in a library, since it takes over
// the signal handlers of the whole process.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Isolation.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"

#include <csetjmp>
#include <future>
#include <pthread.h>

using namespace llvm;

/// MLIR and LLVM recurse along chains of ops. Only the pages in use cost
/// memory.
constexpr size_t kStackBytes = size_t(64) << 20;

namespace {
/// Where a job goes on after a fatal error.
struct Escape {
  std::jmp_buf place;
  std::string reason;
};
} // namespace

static thread_local Escape *escape = nullptr;

static void onFatalError(void *, const char *reason, bool) {
  // Outside a job, LLVM ends the process once this returns.
  if (!escape) {
    errs() << "LLVM ERROR: " << reason << "\n";
    return;
  }
  escape->reason = reason;
  std::longjmp(escape->place, 1);
}

static Error catchFatalError(function_ref<Error()> job, Escape &own) {
  const void *frames = SavePrettyStackState();
  if (setjmp(own.place) == 0)
    return job();
  RestorePrettyStackState(frames);
  return createStringError("expected a module that LLVM compiles for the "
                           "target, but it says: " +
                           StringRef(own.reason).rtrim());
}

Error poolir::runIsolated(function_ref<Error()> job) {
  [[maybe_unused]] static const bool isInstalled = [] {
    install_fatal_error_handler(onFatalError);
    return true;
  }();
  // The task hands an exception, such as std::bad_alloc, on to the caller.
  std::packaged_task<Error()> task([&] {
    Escape own;
    escape = &own;
    return catchFatalError(job, own);
  });
  auto run = [](void *argument) -> void * {
    (*static_cast<decltype(task) *>(argument))();
    escape = nullptr;
    return nullptr;
  };
  pthread_attr_t settings;
  pthread_attr_init(&settings);
  pthread_attr_setstacksize(&settings, kStackBytes);
  // A process at its limit of threads still compiles, on the caller's stack.
  if (pthread_t thread; pthread_create(&thread, &settings, run, &task) == 0)
    pthread_join(thread, nullptr);
  else
    run(&task);
  pthread_attr_destroy(&settings);
  return task.get_future().get();
}
