// RUN: pool-opt %s --allow-unregistered-dialect --verify-diagnostics

func.func @branch(%flag: !torch.bool) {
  // expected-error @below {{expected this op in generic form}}
  torch.prim.If %flag -> () {
    torch.prim.If.yield
  } else {
    torch.prim.If.yield
  }
  return
}
