// RUN: pool-compile %s --target=aarch64 --emit=asm | FileCheck %s --implicit-check-not=fmaxp

// The pairwise instruction serves only if each lane meets its own neighbour.

// CHECK-LABEL: {{^}}neighbours:
// CHECK: fmaxp v{{.*}}.4s
func.func @neighbours(%x: memref<8xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = vector.load %x[%c0] : memref<8xf32>, vector<4xf32>
  %b = vector.load %x[%c4] : memref<8xf32>, vector<4xf32>
  %even = vector.shuffle %a, %b [0, 2, 4, 6] : vector<4xf32>, vector<4xf32>
  %odd = vector.shuffle %a, %b [1, 3, 5, 7] : vector<4xf32>, vector<4xf32>
  %max = arith.maximumf %even, %odd : vector<4xf32>
  vector.store %max, %y[%c0] : memref<4xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: {{^}}other_odd_lanes:
// CHECK: fmax v{{.*}}.4s
func.func @other_odd_lanes(%x: memref<8xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = vector.load %x[%c0] : memref<8xf32>, vector<4xf32>
  %b = vector.load %x[%c4] : memref<8xf32>, vector<4xf32>
  %even = vector.shuffle %a, %b [0, 2, 4, 6] : vector<4xf32>, vector<4xf32>
  %odd = vector.shuffle %a, %b [3, 5, 7, 1] : vector<4xf32>, vector<4xf32>
  %max = arith.maximumf %even, %odd : vector<4xf32>
  vector.store %max, %y[%c0] : memref<4xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: {{^}}other_even_lanes:
// CHECK: fmax v{{.*}}.4s
func.func @other_even_lanes(%x: memref<8xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = vector.load %x[%c0] : memref<8xf32>, vector<4xf32>
  %b = vector.load %x[%c4] : memref<8xf32>, vector<4xf32>
  %even = vector.shuffle %a, %b [0, 4, 2, 6] : vector<4xf32>, vector<4xf32>
  %odd = vector.shuffle %a, %b [1, 3, 5, 7] : vector<4xf32>, vector<4xf32>
  %max = arith.maximumf %even, %odd : vector<4xf32>
  vector.store %max, %y[%c0] : memref<4xf32>, vector<4xf32>
  return
}
