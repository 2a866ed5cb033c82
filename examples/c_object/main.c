// Calls the object that pool-compile makes from halve.mlir.

#include "halve.h"

#include <stdio.h>

enum { Height = 4, Width = 18 };

int main(void) {
  float image[Height * Width];
  float pooled[Height / 2 * (Width / 2)];
  for (int i = 0; i < Height * Width; ++i)
    image[i] = (float)i;

  if (halve(image, pooled, Height, Width, Height / 2, Width / 2) != 0)
    return 1;
  printf("maxima:");
  for (size_t i = 0; i < sizeof pooled / sizeof *pooled; ++i)
    printf(" %g", pooled[i]);

  int32_t status = halve(image, pooled, Height, Width, Height, Width);
  printf("\nan output of the wrong size is %s\n", status ? "refused" : "taken");
  return 0;
}
