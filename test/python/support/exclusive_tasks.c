// Stands in for poolrt_parallel_for, and ends the program if two tasks write
// the same byte of an operand. No threads run, so no race needs to show.
//
// Each task runs by itself on poisoned operands, and what it changes is what it
// writes. The poisons are signalling NaNs, which even adding a zero changes.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*TaskFunction)(int64_t Begin, int64_t End, void *Context);

extern int BufferCount;
extern char **AllBuffers;
extern size_t *BufferSizes;

// Two words of an f32 NaN, and one f64 NaN. They have no byte in common.
static const uint64_t Poisons[] = {0x7fa5a5a57fa5a5a5, 0xfff25a5afff25a5a};

static char poisonAt(int Number, size_t Offset) {
  return (char)(Poisons[Number] >> (8 * (Offset % 8)));
}

// Tasks only read the inputs, so poison there changes which values they write,
// and no more.
static void checkBuffer(char *Buffer, size_t Size, int64_t Count,
                        TaskFunction Task, void *Context) {
  int64_t *Writers = calloc(Size + 1, sizeof(int64_t));
  for (int64_t Own = 0; Own < Count; ++Own) {
    for (int Poison = 0; Poison < 2; ++Poison) {
      for (size_t At = 0; At < Size; ++At)
        Buffer[At] = poisonAt(Poison, At);
      Task(Own, Own + 1, Context);
      for (size_t At = 0; At < Size; ++At) {
        if (Buffer[At] == poisonAt(Poison, At))
          continue;
        if (Writers[At] && Writers[At] != Own + 1) {
          fprintf(stderr, "tasks %d and %d both write byte %zu\n",
                  (int)Writers[At] - 1, (int)Own, At);
          exit(EXIT_FAILURE);
        }
        Writers[At] = Own + 1;
      }
    }
  }
  free(Writers);
}

// NOLINTNEXTLINE(readability-identifier-naming)
void poolrt_parallel_for(int64_t Count, TaskFunction Task, void *Context) {
  for (int I = 0; I < BufferCount; ++I) {
    size_t Size = BufferSizes[I];
    char *Saved = memcpy(malloc(Size + 1), AllBuffers[I], Size);
    checkBuffer(AllBuffers[I], Size, Count, Task, Context);
    memcpy(AllBuffers[I], Saved, Size);
    free(Saved);
  }
  Task(0, Count, Context);
}
