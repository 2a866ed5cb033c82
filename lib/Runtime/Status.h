//===- Status.h - Failures with messages ------------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_STATUS_H
#define POOLIR_LIB_RUNTIME_STATUS_H

#include "poolir/Runtime/poolrt.h"

namespace poolir::rt {

/// Records the text for poolrt_last_error and returns `status`.
[[gnu::format(printf, 2, 3), gnu::cold]] poolrt_status
fail(poolrt_status status, const char *format, ...);

} // namespace poolir::rt

/// Returns from the enclosing function if `call` fails.
#define POOLRT_TRY(call)                                                       \
  do {                                                                         \
    if (poolrt_status tried = (call))                                          \
      return tried;                                                            \
  } while (false)

#endif // POOLIR_LIB_RUNTIME_STATUS_H
