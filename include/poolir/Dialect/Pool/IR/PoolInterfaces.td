//===- PoolInterfaces.td - Pooling as passes see it --------*- tablegen -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_POOLINTERFACES_TD
#define POOLIR_DIALECT_POOL_IR_POOLINTERFACES_TD

include "mlir/IR/Interfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"

def Pool_PoolingOp : OpInterface<"PoolingOp", [DestinationStyleOpInterface]> {
  let cppNamespace = "::poolir";
  let description = [{
    Any op that relates an image to its pooled form, whatever its rank and
    direction. Passes are written against this interface.
  }];
  let methods = [
    InterfaceMethod<"Which way the data flows.",
                    "::poolir::Direction", "getDirection">,
    InterfaceMethod<"The number of spatial axes.",
                    "unsigned", "getSpatialRank">,
    InterfaceMethod<"The operands, by role.",
                    "::poolir::PoolOperands", "getRoles">,
  ];
  let extraClassDeclaration = [{
    /// The attributes, with the defaults filled in.
    PoolSpec getSpec();
    /// Whether each clause of the op is among `known`, but for its kind, layout
    /// and plan. Code that gives the op's work to something else asks this, so
    /// that it cannot drop a clause that was added after it.
    bool hasOnlyClauses(::llvm::ArrayRef<::llvm::StringRef> known);
    /// The plan, or null before scheduling.
    std::optional<Plan> getPlan();
    void setPlan(const Plan &plan);
    /// The `plan` clause, which may hold just a hint, or null.
    PlanAttr getPlanAttr();
    /// The type of the elements that are pooled. A prologue gives them, and an
    /// epilogue may store another type.
    ::mlir::Type getElementType();
    /// The type of the results, before any epilogue. Only an integer sum may
    /// have another than its elements.
    ::mlir::Type getResultElementType();
    /// What is fused into the op. Both are empty unless it is a `pool.fused`.
    Fusion getFusion();
  }];
}

#endif // POOLIR_DIALECT_POOL_IR_POOLINTERFACES_TD
