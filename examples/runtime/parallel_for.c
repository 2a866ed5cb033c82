/* A loop on libpoolrt's threads, which is all that a threaded kernel uses:

     cc -Iinclude examples/runtime/parallel_for.c build/lib/libpoolrt.a */

#include <poolir/Runtime/poolrt.h>

#include <stdio.h>

enum { kCount = 1000 };

static void square(int64_t begin, int64_t end, void *context) {
  int *squares = context;
  for (int64_t i = begin; i < end; ++i)
    squares[i] = (int)(i * i);
}

int main(void) {
  int squares[kCount] = {0}, sum = 0;
  poolrt_parallel_for(kCount, square, squares);
  for (int i = 0; i < kCount; ++i)
    sum += squares[i];
  printf("sum %d\n", sum);
  return 0;
}
