//===- Windows.cpp - Threads on Windows -----------------------------------===//

#ifdef _WIN32

#include "System.h"

#include <windows.h>

using namespace poolir::rt;

int64_t sys::countCpus() {
  // The mask is empty if the process has threads in several processor groups.
  DWORD_PTR allowed = 0, all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
    return __builtin_popcountll(allowed);
  return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int64_t sys::nanoseconds() {
  LARGE_INTEGER ticks, perSecond;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&perSecond);
  return int64_t(1e9 * double(ticks.QuadPart) / double(perSecond.QuadPart));
}

void sys::yield() { SwitchToThread(); }

static DWORD WINAPI callFunction(void *function) {
  reinterpret_cast<void (*)()>(function)();
  return 0;
}

bool sys::startThread(void (*body)()) {
  // The thread outlives FreeLibrary, so its code must too.
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                         GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(body), &module);
  HANDLE thread = CreateThread(nullptr, 0, callFunction,
                               reinterpret_cast<void *>(body), 0, nullptr);
  if (thread)
    CloseHandle(thread);
  return thread != nullptr;
}

void sys::callAfterFork(void (* /*handler*/)()) {}

static_assert(sizeof(SRWLOCK) == sizeof(void *) &&
              sizeof(CONDITION_VARIABLE) == sizeof(void *));

void sys::Monitor::lock() { AcquireSRWLockExclusive(PSRWLOCK(&mutex)); }
void sys::Monitor::unlock() { ReleaseSRWLockExclusive(PSRWLOCK(&mutex)); }
void sys::Monitor::wait() {
  SleepConditionVariableSRW(PCONDITION_VARIABLE(&condition), PSRWLOCK(&mutex),
                            INFINITE, 0);
}
void sys::Monitor::wakeAll() {
  WakeAllConditionVariable(PCONDITION_VARIABLE(&condition));
}

#endif
