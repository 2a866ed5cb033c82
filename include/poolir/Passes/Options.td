//===- Options.td - Options that passes share --------------*- tablegen -*-===//

#ifndef POOLIR_PASSES_OPTIONS_TD
#define POOLIR_PASSES_OPTIONS_TD

include "mlir/Pass/PassBase.td"

defvar Pool_TargetOptions = [
  Option<"target", "target", "std::string", [{"host"}],
         "host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, aarch64-fp16, "
         "aarch64-sve or an LLVM triple">,
  Option<"cpu", "cpu", "std::string", "", "An LLVM CPU name, replacing the target's">,
  Option<"features", "features", "std::string", "",
         "LLVM features added to the target's, such as +avx2,-fma">];

defvar Pool_ScheduleOptions = Pool_TargetOptions # [
  Option<"strategy", "strategy", "std::string", [{"auto"}],
         "auto, or one of scalar, window, direct, buffered, scatter, scan and registers "
         "to use wherever it applies">,
  Option<"vectorBits", "vector-bits", "int64_t", "0",
         "The vector size to plan for; 0 is the target's">,
  Option<"taskBytes", "task-bytes", "int64_t", "131072",
         "The least memory traffic that is worth a parallel task">,
  Option<"scratchBytes", "scratch-bytes", "int64_t", "0",
         "The room for a row buffer in the first cache; 0 is half of that cache">];

#endif // POOLIR_PASSES_OPTIONS_TD
