/* The gradient of a 2x2 max pooling, from plain C. After a build:

     cc -Iinclude examples/runtime/max_backward.c build/lib/libpoolrt.a -lm */

#include <poolir/Runtime/poolrt.h>

#include <stdio.h>

int main(void) {
  const float x[4][4] = {
      {1, 2, 0, 1}, {3, 9, 2, 8}, {0, 1, 6, 6}, {7, 2, 6, 5}};
  const float dy[2][2] = {{1, 2}, {3, 4}};
  float dx[4][4];

  poolrt_desc desc = poolrt_default_desc();
  desc.kind = POOLRT_MAX;
  desc.batch = desc.channels = 1;
  for (int axis = 0; axis < 2; ++axis) {
    desc.input[axis] = 4;
    desc.kernel[axis] = desc.strides[axis] = 2;
  }

  /* Without saved indices, the maxima are found again in x. */
  int64_t output[2];
  if (poolrt_output_shape(&desc, output) != POOLRT_OK ||
      poolrt_backward_f32(&desc, *dy, *x, NULL, *dx) != POOLRT_OK) {
    fprintf(stderr, "%s\n", poolrt_last_error());
    return 1;
  }
  printf("output %dx%d\n", (int)output[0], (int)output[1]);
  for (int row = 0; row < 4; ++row)
    printf("%g %g %g %g\n", dx[row][0], dx[row][1], dx[row][2], dx[row][3]);

  desc.strides[1] = 0;
  if (poolrt_output_shape(&desc, output) != POOLRT_OK)
    printf("refused: %s\n", poolrt_last_error());
  return 0;
}
