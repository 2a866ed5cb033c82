/*===- poolrt.h - The C API of libpoolrt --------------------------*- C -*-===//
//
// Pooling gradients and the parallel-for that compiled kernels call. Every
// function may be called from several threads at once, and after fork. The
// manual is docs/runtime.md; rule labels refer to docs/spec.md.
//
//===----------------------------------------------------------------------===*/

#ifndef POOLIR_RUNTIME_POOLRT_H
#define POOLIR_RUNTIME_POOLRT_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming)
 */
#include <stdint.h>

/* Of the compilers for Windows, only MinGW's Clang hides symbols. */
#if defined(_WIN32) && !(defined(__MINGW32__) && defined(__clang__))
#define POOLRT_API
#else
#define POOLRT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses. A call that fails has written nothing. */

typedef int32_t poolrt_status;
enum {
  POOLRT_OK = 0,
  POOLRT_NULL_POINTER = 1,
  POOLRT_INVALID_ARGUMENT = 2,
  POOLRT_TOO_LARGE = 3,
  POOLRT_OUT_OF_MEMORY = 4
};

/** Why the calling thread's latest failed call failed; "" if none has. The
    text lasts until that thread's next failure. */
POOLRT_API const char *poolrt_last_error(void);

/* Threads. */

enum { POOLRT_MAX_THREADS = 1024 };

typedef void (*poolrt_task_fn)(int64_t begin, int64_t end, void *context);

/** Calls `task` on disjoint ranges that cover [0, count), and returns when all
    have finished. A call made while the pool is in use, by another thread or
    by an enclosing call, runs on its own thread. */
POOLRT_API void poolrt_parallel_for(int64_t count, poolrt_task_fn task,
                                    void *context);

/** Sets how many threads share a loop, the caller included. 0 restores the
    default: the number of CPUs that the process may run on. */
POOLRT_API poolrt_status poolrt_set_num_threads(int32_t count);
POOLRT_API int32_t poolrt_get_num_threads(void);

/** A host's own thread pool. `run` has the contract of poolrt_parallel_for. */
typedef struct poolrt_executor {
  void (*run)(int64_t count, poolrt_task_fn task, void *context, void *state);
  void *state;
} poolrt_executor;

/** Sends every loop of two or more items to `executor`, which must outlive the
    calls that use it. NULL restores the built-in pool. */
POOLRT_API poolrt_status poolrt_set_executor(const poolrt_executor *executor);

/* Gradients. */

enum { POOLRT_MAX = 0, POOLRT_MIN = 1, POOLRT_AVG = 2, POOLRT_LP = 3 };
enum {
  POOLRT_CHANNELS_LAST = 0,
  POOLRT_CHANNELS_FIRST = 1,
  POOLRT_BLOCKED = 2
};
enum {
  POOLRT_FLOOR = 0,
  POOLRT_CEIL = 1,
  POOLRT_CEIL_KEEP = 2,
  POOLRT_SAME_UPPER = 3,
  POOLRT_SAME_LOWER = 4,
  POOLRT_ADAPTIVE = 5
};
enum {
  POOLRT_DIVISOR_DEFAULT = 0, /**< `valid` for avg, 1 for lp. */
  POOLRT_DIVISOR_VALID = 1,
  POOLRT_DIVISOR_PADDED = 2,
  POOLRT_DIVISOR_KERNEL = 3,
  POOLRT_DIVISOR_FIXED = 4
};
enum { POOLRT_NAN_PROPAGATE = 0, POOLRT_NAN_IGNORE = 1 };
enum {
  POOLRT_INDEX_PLANE = 0,
  POOLRT_INDEX_TENSOR = 1,
  POOLRT_INDEX_WINDOW = 2
};

/** A forward pooling op on dense tensors. Arrays hold one entry per spatial
    axis, outermost first; entries past `rank`, and fields that do not apply,
    are not read. New fields are only ever appended, with 0 as their default. */
typedef struct poolrt_desc {
  int64_t struct_size; /**< sizeof(poolrt_desc) as the caller knows it. */
  int64_t kind;        /**< POOLRT_MAX, _MIN, _AVG or _LP. */
  int64_t layout;      /**< POOLRT_CHANNELS_LAST, _CHANNELS_FIRST, _BLOCKED. */
  int64_t rank;        /**< The number of spatial axes: 2 or 3. */
  int64_t batch;
  int64_t channels; /**< When blocked, rounded up to whole blocks. */
  int64_t block;    /**< Channels in a block. */
  int64_t input[3];
  int64_t output[3]; /**< Required when adaptive; else checked unless 0. */
  int64_t kernel[3];
  int64_t strides[3];
  int64_t dilations[3]; /**< 1 is dense. */
  int64_t pad_begin[3];
  int64_t pad_end[3];
  int64_t size_rule;    /**< POOLRT_FLOOR to POOLRT_ADAPTIVE (G2, G4, G6). */
  int64_t divisor_mode; /**< POOLRT_DIVISOR_* (V2). */
  int64_t divisor;      /**< For POOLRT_DIVISOR_FIXED. */
  double p;
  int64_t nan_mode;       /**< POOLRT_NAN_* (V3). */
  int64_t index_encoding; /**< POOLRT_INDEX_* (I2). */
  int64_t index_bytes;    /**< 4 or 8; for `window`, 1 up to 255 taps, or 4. */
  int64_t task_bytes; /**< Least work for a thread; 0 is automatic, 1 forces the
                         finest split. It never changes the result. */
} poolrt_desc;

/** A 2-D channels-last max with dense windows, p = 2 and int64 plane indices.
    Sizes, kernel and strides are left to fill in. */
static inline poolrt_desc poolrt_default_desc(void) {
#ifdef __cplusplus
  poolrt_desc desc = {};
#else
  poolrt_desc desc = {0};
#endif
  desc.struct_size = sizeof desc;
  desc.rank = 2;
  desc.dilations[0] = desc.dilations[1] = desc.dilations[2] = 1;
  desc.p = 2;
  desc.index_bytes = 8;
  return desc;
}

/** Writes the `rank` spatial sizes of the forward op's output. */
POOLRT_API poolrt_status poolrt_output_shape(const poolrt_desc *desc,
                                             int64_t *output);

/** Writes every element of the input gradient `dx` (B1 to B3). max and min use
    `indices` or, if that is NULL, search the input `x`; lp needs `x`; avg
    needs neither. An index that names no valid tap of its own window sends
    nothing. `dx` must not overlap the other buffers. */
POOLRT_API poolrt_status poolrt_backward_f32(const poolrt_desc *desc,
                                             const float *dy, const float *x,
                                             const void *indices, float *dx);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming)
 */

#endif /* POOLIR_RUNTIME_POOLRT_H */
