// Runs `chain` with its first allocation failing, then its second, and so on.

#include "chain.h"

#include <stdatomic.h>
#include <stdio.h>

static atomic_int countdown, live;

void *__real_malloc(size_t bytes);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes) {
  if (countdown-- == 0)
    return NULL;
  ++live;
  return __real_malloc(bytes);
}

void __wrap_free(void *block) {
  live -= block != NULL;
  __real_free(block);
}

int main(void) {
  float y[8];
  // Whatever the thread pool keeps, it allocates now.
  countdown = -1;
  chain(y, 3);
  live = 0;
  for (int successes = 0;; ++successes) {
    countdown = successes;
    y[7] = 0;
    int status = chain(y, 3);
    if (live != 0 || status != (countdown < 0 ? -1 : 0)) {
      printf("allocation %d: status %d, %d blocks\n", successes, status, live);
      return 1;
    }
    if (status == 0) {
      printf("failed each of %d allocations, then gave %g\n", successes, y[7]);
      break;
    }
  }
  countdown = -1;
  int status = chain(y, 2);
  printf("a failed check gave status %d and left %d blocks\n", status, live);
  return 0;
}
