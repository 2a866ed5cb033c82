//===- CompileMain.cpp - pool-compile -------------------------------------===//

#include "Compiler/Kernels.h"
#include "Tools/Tools.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace poolir;

static Error emitCode(Program &program, StringRef format,
                      raw_pwrite_stream &stream) {
  if (format == "llvm") {
    program.emitLLVM(stream);
    return Error::success();
  }
  return program.emitCode(format == "asm" ? CodeGenFileType::AssemblyFile
                                          : CodeGenFileType::ObjectFile,
                          stream);
}

namespace {
/// The command line of pool-compile.
struct Command {
  Error check() const;
  Expected<Program> compile(MemoryBufferRef source, raw_ostream &host,
                            mlir::TimingScope timing) const;
  Error run(MemoryBufferRef source, raw_pwrite_stream &stream) const;

  using Flag = cl::opt<std::string>;
  cl::OptionCategory category{"pool-compile options"};
  cl::cat own{category};
  Flag input{cl::Positional, own, cl::desc("<input .mlir>"), cl::init("-")};
  Flag output{"o", own, cl::desc("The output file"), cl::init("-")};
  Flag format{"emit", own, cl::desc("llvm, asm, obj or header"),
              cl::init("obj")};
  Flag target{
      "target", own, cl::init(PoolScheduleOptions().target),
      cl::desc("host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, "
               "aarch64-fp16, aarch64-sve or an LLVM triple; or several names, "
               "with commas")};
  Flag triple{"triple", own,
              cl::desc("The system of named targets, as an LLVM triple")};
  Flag cpu{"cpu", own, cl::desc("An LLVM CPU name")};
  Flag features{"features", own, cl::desc("Further LLVM features")};
  Flag threads{"threads", own, cl::init("off"), cl::ValueOptional,
               cl::desc("on to use the threads of libpoolrt, or off")};
  Flag more{"options", own, cl::desc("Options of --pool-to-llvm-pipeline")};
  Flag prefix{"prefix", own, cl::desc("What exported names start with")};
  cl::opt<bool> infersSigns{
      "unsigned", own,
      cl::desc("In the header, declare data that is used as unsigned so")};
  Flag kernels{"kernels", own, cl::init("off"), cl::ValueOptional,
               cl::desc("on to compile only the poolings, as kernels; "
                        "freestanding for those that need no libm; or off")};
  cl::list<std::string> retypes{
      "host-retypes", own, cl::CommaSeparated,
      cl::desc("Element types that the host replaces, which get no kernels")};
  Flag hostModule{"host-module", own,
                  cl::desc("The file for the module that calls the kernels")};
  cl::opt<bool> remarks{
      "remarks", own,
      cl::desc("Print what is not imported or fused, and the chosen plans")};
};
} // namespace

Error Command::check() const {
  auto refuse = [](const Flag &flag, StringRef allowed) {
    return createStringError("expected --" + flag.ArgStr + " to be " + allowed +
                             ", found '" + flag.getValue() + "'");
  };
  if (!is_contained({"llvm", "asm", "obj", "header"}, format.getValue()))
    return refuse(format, "llvm, asm, obj or header");
  if (!is_contained({"", "on", "off"}, threads.getValue()))
    return refuse(threads, "on or off");
  if (!is_contained({"", "on", "freestanding", "off"}, kernels.getValue()))
    return refuse(kernels, "on, freestanding or off");
  if (!hostModule.empty() && kernels == "off")
    return createStringError("expected --kernels with --host-module");
  for (StringRef type : retypes)
    if (!is_contained({"f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64"},
                      type))
      return createStringError(
          "expected --host-retypes to list types such as f64 or i64, found '" +
          type + "'");
  if (hostModule.getValue() == output.getValue())
    return refuse(hostModule, "another file than the output");
  return Error::success();
}

Expected<Program> Command::compile(MemoryBufferRef source, raw_ostream &host,
                                   mlir::TimingScope timing) const {
  Observer observer{remarks ? &errs() : nullptr,
                    [&](mlir::PassManager &manager) {
                      manager.enableTiming(timing);
                      return applyPassManagerCLOptions(manager);
                    }};
  PipelineOptions options;
  options.target = target.getValue();
  options.triple = triple.getValue();
  options.cpu = cpu.getValue();
  options.features = features.getValue();
  options.threads = threads == "off" ? Switch::Off : Switch::On;
  if (Error error = parseOptions(more, options))
    return error;
  if (kernels == "off")
    return Program::compile(source, options, Convention::C, prefix, observer);
  return compileKernels(source, options,
                        {prefix,
                         {kernels == "freestanding", retypes},
                         hostModule.empty() ? nullptr : &host,
                         observer});
}

Error Command::run(MemoryBufferRef source, raw_pwrite_stream &stream) const {
  if (Error error = check())
    return error;
  if (format == "header" && kernels == "off") {
    auto signatures = Program::declare(source, prefix);
    return signatures ? emitHeader(*signatures, stream, infersSigns)
                      : signatures.takeError();
  }
  std::string host;
  raw_string_ostream hostStream(host);
  mlir::DefaultTimingManager timer;
  applyDefaultTimingManagerCLOptions(timer);
  mlir::TimingScope total = timer.getRootScope();
  Expected<Program> program =
      compile(source, hostStream, total.nest("To optimized LLVM IR"));
  if (!program)
    return program.takeError();
  mlir::TimingScope writing = total.nest("Output");
  if (Error error = format == "header"
                        ? emitHeader(program->signatures, stream, infersSigns)
                        : emitCode(*program, format, stream))
    return error;
  return hostModule.empty() ? Error::success() : writeFile(hostModule, host);
}

int poolir::compileMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  registerVersionPrinter();
  // A shared LLVM brings a link-time option of this name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  // The flags that print IR take the names of passes.
  registerPasses();
  Command command;
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (name.starts_with("mlir-print-ir") || name.starts_with("mlir-timing"))
      option->addCategory(command.category);
  cl::HideUnrelatedOptions(command.category);
  cl::ParseCommandLineOptions(
      argc, argv, "pool-compile: compiles functions for C callers\n");
  return convertFile(command.input, command.output,
                     [&](MemoryBufferRef source, raw_pwrite_stream &stream) {
                       return command.run(source, stream);
                     });
}
