//===- Status.cpp - Failures with messages --------------------------------===//

#include "Status.h"

#include <cstdarg>
#include <cstdio>

static thread_local char lastError[256];

poolrt_status poolir::rt::fail(poolrt_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(lastError, sizeof lastError, format, arguments);
  va_end(arguments);
  return status;
}

const char *poolrt_last_error() { return lastError; }
