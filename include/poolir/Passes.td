//===- Passes.td - The passes of poolir --------------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_TD
#define POOLIR_PASSES_TD

include "poolir/Passes/Hosts.td"
include "poolir/Passes/Import.td"
include "poolir/Passes/Lowering.td"

#endif // POOLIR_PASSES_TD
