// The streaming floor: what pooling would cost if arithmetic were free.
// Build with -O3 and the target's -march.
#include <algorithm>
#include <cstdint>

/// Reads every byte of `from` once and writes every byte of `to` once,
/// interleaved in proportion. Both buffers are 64-byte aligned; a last partial
/// cache line is skipped.
__attribute__((noinline)) void streamOnce(const void *from, int64_t fromBytes,
                                          void *to, int64_t toBytes) {
  using Line = int32_t __attribute__((vector_size(64)));
  const auto *in = static_cast<const Line *>(from);
  auto *out = static_cast<Line *>(to);
  const int64_t ins = fromBytes / 64, outs = toBytes / 64;
  const int64_t steps = std::max<int64_t>(1, std::min(ins, outs) / 16);
  for (int64_t step = 1, i = 0, o = 0; step <= steps; ++step) {
    Line seen = {};
    for (const int64_t end = ins * step / steps; i < end; ++i)
      seen |= in[i];
    for (const int64_t end = outs * step / steps; o < end; ++o)
      out[o] = seen;
  }
  asm volatile("" ::: "memory");
}

/// Gives each of `threads` threads an equal share of both buffers, in whole
/// cache lines.
extern "C" void stream(const char *from, int64_t fromBytes, char *to,
                       int64_t toBytes, int threads) {
  if (threads == 1) {
    streamOnce(from, fromBytes, to, toBytes);
    return;
  }
  const int64_t reads = fromBytes / threads / 64 * 64;
  const int64_t writes = toBytes / threads / 64 * 64;
#pragma omp parallel for num_threads(threads)
  for (int share = 0; share < threads; ++share)
    streamOnce(from + share * reads, reads, to + share * writes, writes);
}
