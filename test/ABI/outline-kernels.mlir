// RUN: pool-opt %s --allow-unregistered-dialect --pool-outline-kernels=freestanding \
// RUN:   --verify-diagnostics -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir
// RUN: pool-compile %t.mlir --kernels=freestanding --host-module=%t.host --emit=header \
// RUN:   --prefix=net_ | FileCheck %s --check-prefix=HEADER
// RUN: pool-opt %t.host --allow-unregistered-dialect \
// RUN:   | FileCheck %s --check-prefix=HOST --implicit-check-not=channels_last

!x = tensor<?x8x8x4xf32>

// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    %[[X:.*]] = "host.before"(%arg0)
// CHECK-NEXT:    %[[Y:.*]] = call @pool_kernel_0(%[[X]], %arg1)
// CHECK-NEXT:    %[[Z:.*]] = call @pool_kernel_0(%[[Y]], %arg1)
// CHECK-NEXT:    pool.fused pool2d lp
func.func @main(%x: !x, %init: !x) -> !x {
  %0 = "host.before"(%x) : (!x) -> !x
  %1 = pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%0 : !x) outs(%init : !x) -> !x
  %2 = pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%1 : !x) outs(%init : !x) -> !x
  // expected-remark@+1 {{pool.fused stays with the host: its kernel would need libm}}
  %3 = pool.fused pool2d lp channels_last kernel = [1, 1] strides = [1, 1]
    ins(%2 : !x) outs(%init : !x) epilogue {
  ^bb0(%norm: f32):
    %sine = math.sin %norm : f32
    pool.yield %sine : f32
  } -> !x
  return %3 : !x
}

// CHECK:      func.func private @pool_kernel_0(tensor<?x8x8x4xf32>, tensor<?x8x8x4xf32>) -> tensor
// CHECK-NEXT: module @pool_kernels {
// CHECK-NEXT:   func.func @pool_kernel_0(%arg0: memref<?x8x8x4xf32>, %arg1: memref<?x8x8x4xf32>) {
// CHECK-NEXT:     pool.pool2d max {{.*}} ins(%arg0 : {{.*}}) outs(%arg1 :

// HEADER: int32_t net_pool_kernel_0(const float *arg0, float *arg1, int8_t *shared, int8_t *local, int64_t phase, int64_t begin, int64_t end, int64_t arg0_size0, int64_t arg1_size0);
// HEADER: int32_t net_pool_kernel_0_needs(int64_t phase, int64_t *needs, int64_t arg0_size0, int64_t arg1_size0);

// HOST:      call @net_pool_kernel_0(
// HOST:      linalg.generic
// HOST:      func.func private @net_pool_kernel_0_scratch(%{{.*}}: index, %{{.*}}: index) -> (index, index)
// HOST:        cf.assert
// HOST:      func.func private @net_pool_kernel_0(
// HOST-SAME:   pool.phases = array<i64: 64>, pool.scratch_bytes = array<i64: 0, 0>
