//===- Posix.cpp - Threads on every system but Windows --------------------===//

#ifndef _WIN32

#include "System.h"

#include <initializer_list>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include "CpuQuota.h"
#endif

using namespace poolir::rt;

int64_t sys::countCpus() {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    count = CPU_COUNT(&allowed);
  count = std::min(count, readCpuQuota());
#endif
  return count;
}

int64_t sys::nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

void sys::yield() { sched_yield(); }

bool sys::startThread(void (*body)()) {
  // The thread inherits a full mask, so the host's signals never land on it.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  auto entry = [](void *function) -> void * {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_t thread{};
  bool started = pthread_create(&thread, nullptr, entry,
                                reinterpret_cast<void *>(body)) == 0;
  if (started)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

void sys::callAfterFork(void (*handler)()) {
  pthread_atfork(nullptr, nullptr, handler);
}

void sys::Monitor::lock() { pthread_mutex_lock(&mutex); }
void sys::Monitor::unlock() { pthread_mutex_unlock(&mutex); }
void sys::Monitor::wait() { pthread_cond_wait(&condition, &mutex); }
void sys::Monitor::wakeAll() { pthread_cond_broadcast(&condition); }

#endif
