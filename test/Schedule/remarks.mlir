// RUN: pool-opt %s --pool-schedule="remarks target=x86-64-v3" -o /dev/null 2>&1 | FileCheck %s
// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" -o /dev/null 2>&1 | count 0

// Each candidate is printed with its cost, and one is chosen.
// CHECK-DAG: [[@LINE+4]]:3: remark: candidate, cost {{[0-9.]+}} us ({{[A-Za-z]+ [0-9]+%}}, {{.*}}), {{[0-9]+}} ops: strategy = window
// CHECK-DAG: [[@LINE+3]]:3: remark: candidate, cost {{.*}} strategy = direct
// CHECK-DAG: [[@LINE+2]]:3: remark: chosen, cost {{.*}} strategy = {{buffered|scan}}
func.func @wide(%x: memref<1x60x60x32xf32>, %y: memref<1x50x50x32xf32>) {
  pool.pool2d avg channels_last kernel = [11, 11] strides = [1, 1]
    ins(%x : memref<1x60x60x32xf32>) outs(%y : memref<1x50x50x32xf32>)
  return
}

// Dynamic sizes have a cost at each size of a ladder.
// CHECK: [[@LINE+2]]:3: remark: {{.*}} cost {{[0-9.]+ / [0-9.]+ / }}
func.func @dynamic(%x: memref<1x?x?x32xf32>, %y: memref<1x?x?x32xf32>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x?x?x32xf32>) outs(%y : memref<1x?x?x32xf32>)
  return
}

// No size of the ladder is beyond the limit on elements, however far the windows span.
// CHECK: [[@LINE+3]]:3: remark: chosen, cost {{[0-9]{1,17}\.}}
!any = memref<?x?x?x?x?xf32>
func.func @huge_span(%x: !any, %y: !any) {
  pool.pool3d min channels_last kernel = [64, 64, 64] strides = [1, 1, 1]
    dilations = [16777215, 16777215, 16777215] ins(%x : !any) outs(%y : !any)
  return
}
