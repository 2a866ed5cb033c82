//===- Optimize.cpp - The LLVM passes before code generation --------------===//

#include "Compiler/Optimize.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

void poolir::optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(
      passes, "function(mem2reg,early-cse,instcombine<no-verify-fixpoint>,"
              "loop-mssa(loop-rotate,licm),simplifycfg,early-cse),globaldce"));
  passes.run(module, modules);
}
