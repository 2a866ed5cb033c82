// RUN: pool-opt %s --pool-legalize --allow-unregistered-dialect --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=ui8 --implicit-check-not=@seed

ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>

// CHECK: memref.global "private" constant @table : memref<2xi8> = dense<[1, -1]>
memref.global "private" constant @table : memref<2xui8> = dense<[1, 255]>

// CHECK: @signs(%[[X:.*]]: tensor<4xi8>) -> (tensor<4xi8>, memref<2xi8>)
// CHECK: return %[[X]],
func.func @signs(%x: tensor<4xui8>) -> (tensor<4xsi8>, memref<2xui8>) {
  %table = memref.get_global @table : memref<2xui8>
  %y = builtin.unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xsi8>
  return %y, %table : tensor<4xsi8>, memref<2xui8>
}

// -----

func.func @left() {
  // expected-error@+1 {{expected ops that lower to LLVM, found host.outer}}
  "host.outer"() ({ "host.inner"() : () -> () }) : () -> ()
  "host.outer"() : () -> ()
  return
}
