//===- System.h - What threads need from the system -------------*- C++ -*-===//
//
// The standard library's threads would make C programs link the C++ library.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_SYSTEM_SYSTEM_H
#define POOLIR_LIB_RUNTIME_SYSTEM_SYSTEM_H

#include <cstdint>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace poolir::rt::sys {

/// How many CPUs the process may use; less than 1 if that is unknown.
int64_t countCpus();

/// The time on a clock that never goes back.
int64_t nanoseconds();

/// Lets another thread run on this CPU.
void yield();

/// Runs `body` on a thread that nobody joins. Returns false if it is refused.
bool startThread(void (*body)());

/// Has the child of each fork call `handler`.
void callAfterFork(void (*handler)());

/// A mutex and a condition variable.
class Monitor {
public:
  void lock();
  void unlock();
  /// Gives up the lock while it sleeps, and may wake for no reason.
  void wait();
  void wakeAll();

private:
#ifdef _WIN32
  /// An SRWLOCK and a CONDITION_VARIABLE, which keeps windows.h out of here.
  void *mutex = nullptr, *condition = nullptr;
#else
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
#endif
};

} // namespace poolir::rt::sys

#endif // POOLIR_LIB_RUNTIME_SYSTEM_SYSTEM_H
