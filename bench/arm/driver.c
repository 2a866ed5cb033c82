//===- driver.c - Calls a compiled layer once, between markers ------------===//
//
// usage: driver LIBRARY ARGUMENT...
//
// An argument is a dynamic size, or else the absolute path of a file that is
// mapped as a buffer.
//
//===----------------------------------------------------------------------===//

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A function ignores the arguments after its own, so one type serves for all.
enum { kMostArguments = 16 };
#define FOUR(a, i) a[i], a[i + 1], a[i + 2], a[i + 3]
typedef int32_t Layer(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                      int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                      int64_t, int64_t, int64_t, int64_t);

// See trace.c. The C library's syscall() would be counted.
static void mark(long starts) {
  register long argument __asm__("x0") = starts;
  register long number __asm__("x8") = 0x7001;
  __asm__ volatile("svc 0" : "+r"(argument) : "r"(number) : "memory");
}

static int64_t map(const char *path) {
  int file = open(path, O_RDWR);
  void *data = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE,
                    MAP_SHARED, file, 0);
  if (data == MAP_FAILED)
    err(1, "%s", path);
  return (intptr_t)data;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc - 2 > kMostArguments)
    errx(1, "expected a library and at most %d arguments", kMostArguments);
  void *library = dlopen(argv[1], RTLD_NOW);
  Layer *layer = library ? (Layer *)dlsym(library, "layer") : NULL;
  if (!layer)
    errx(1, "%s", dlerror());
  int64_t values[kMostArguments] = {0};
  for (int i = 2; i < argc; ++i)
    values[i - 2] = argv[i][0] == '/' ? map(argv[i]) : atoll(argv[i]);

  mark(1);
  int32_t status = layer(FOUR(values, 0), FOUR(values, 4), FOUR(values, 8),
                         FOUR(values, 12));
  mark(0);
  if (status != 0)
    errx(1, "the layer returned %d", status);
  return 0;
}
