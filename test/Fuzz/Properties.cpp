//===- Properties.cpp - What must hold for any input ----------------------===//

#include "Properties.h"
#include "Compiler/Compiler.h"
#include "Mutations.h"
#include "Programs.h"
#include "Spelling.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace mlir;

namespace poolir::fuzz {

static void require(bool holds, const Twine &property) {
  if (holds)
    return;
  llvm::errs() << "error: expected " << property << "\n";
  std::abort();
}

static std::string drawOptions(Random &random) {
  std::string options =
      "target=" + random.word({"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4",
                               "aarch64", "aarch64-sve"});
  auto maybe = [&](StringRef name, const std::string &value) {
    if (random.oneIn(3))
      options += spell(" {0}={1}", name, value);
  };
  maybe("strategy", stringifyStrategy(
                        Strategy(random.between(0, getMaxEnumValForStrategy())))
                        .str());
  maybe("vector-bits", random.word({"128", "256", "512"}));
  maybe("task-bytes", llvm::itostr(random.size(0, 2000, kMaxExtent)));
  maybe("scratch-bytes", llvm::itostr(random.size(1, 2000, kMaxExtent)));
  maybe("threads", "on");
  maybe("runtime-gradients", "on");
  return options;
}

namespace {
/// The pass manager's own verifier would make invalid IR look like a refusal.
struct VerifyOurPasses : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) override {
    StringRef name = pass->getArgument();
    if (name.contains("pool"))
      require(succeeded(verify(op)), "valid IR after " + name);
  }
};

class Case {
public:
  Case(Random &random, llvm::raw_ostream &log, Stage &stage);
  void check();

private:
  /// Whether `step` succeeds. If it does not, it must have reported an error.
  bool attempt(function_ref<bool()> step);
  OwningOpRef<ModuleOp> read(StringRef source);
  OwningOpRef<ModuleOp> drawModule();
  void checkRoundTrips(ModuleOp module);
  bool runPasses(ModuleOp module, function_ref<void(PassManager &)> add);
  bool tile(ModuleOp module);
  bool canonicalize(ModuleOp module);
  bool transform(ModuleOp module);
  bool compile(ModuleOp module);

  Random &random;
  llvm::raw_ostream &log;
  Stage &stage;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  unsigned errors = 0;
};
} // namespace

Case::Case(Random &random, llvm::raw_ostream &log, Stage &stage)
    : random(random), log(log), stage(stage) {
  DialectRegistry registry;
  registerPipelineDialects(registry);
  context.appendDialectRegistry(registry);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    errors += diagnostic.getSeverity() == DiagnosticSeverity::Error;
    this->log << "// diagnostic: " << diagnostic << "\n";
  });
}

bool Case::attempt(function_ref<bool()> step) {
  errors = 0;
  bool done = step();
  require(done || errors > 0, "a diagnostic with a refusal");
  return done;
}

OwningOpRef<ModuleOp> Case::read(StringRef source) {
  OwningOpRef<ModuleOp> module;
  attempt([&] {
    module = parseSourceString<ModuleOp>(source, &context);
    return bool(module);
  });
  return module;
}

OwningOpRef<ModuleOp> Case::drawModule() {
  auto *draw =
      random.oneIn(2)
          ? random.pick({drawTosaProgram, drawLinalgProgram, drawGenericProgram,
                         drawStablehloProgram, drawTorchProgram})
          : drawPoolProgram;
  std::string source = draw(random);
  if (random.oneIn(5))
    source = mutateTokens(random, source);
  log << source;
  stage = draw == drawPoolProgram ? Stage::Drawn : Stage::Foreign;
  OwningOpRef<ModuleOp> module = read(source);
  if (!module || draw != drawPoolProgram || !random.oneIn(3))
    return module;
  bool asText = random.oneIn(2);
  source = (asText ? mutateGeneric : mutateBytecode)(random, *module);
  log << "// mutated to:\n"
      << (asText ? source : "// " + llvm::toHex(source)) << "\n";
  return read(source);
}

void Case::checkRoundTrips(ModuleOp module) {
  std::string generic = printGeneric(module), custom, bytecode;
  llvm::raw_string_ostream customStream(custom), bytecodeStream(bytecode);
  module.print(customStream);
  require(succeeded(writeBytecodeToFile(module, bytecodeStream)), "bytecode");
  for (auto [form, source] :
       {std::pair("generic", &generic), std::pair("custom", &custom),
        std::pair("bytecode", &bytecode)}) {
    OwningOpRef<ModuleOp> again = read(*source);
    require(again && printGeneric(*again) == generic,
            Twine("the ") + form + " form to read back as\n" + generic);
  }
}

bool Case::runPasses(ModuleOp module, function_ref<void(PassManager &)> add) {
  PassManager manager(&context);
  manager.enableVerifier(false);
  manager.addInstrumentation(std::make_unique<VerifyOurPasses>());
  add(manager);
  return attempt([&] { return succeeded(manager.run(module)); });
}

/// Tiles the last pooling op, and fuses its producers.
bool Case::tile(ModuleOp module) {
  TilingInterface last;
  module.walk([&](PoolingOp op) { last = cast<TilingInterface>(*op); });
  if (!last)
    return true;
  Sizes sizes(last.getLoopIteratorTypes().size());
  for (int64_t &size : sizes)
    size = random.oneIn(2) ? 0 : random.size(1, 5, kMaxExtent);
  log << "// tile sizes " << spellList(sizes) << "\n";
  context.loadDialect<scf::SCFDialect>();
  scf::SCFTileAndFuseOptions options;
  options.tilingOptions.setTileSizes(getAsIndexOpFoldResult(&context, sizes));
  IRRewriter rewriter(last);
  auto result =
      scf::tileConsumerAndFuseProducersUsingSCF(rewriter, last, options);
  // Upstream's driver reports a refusal, and leaves its loops unfinished.
  if (failed(result))
    return false;
  for (auto [old, tiled] : result->replacements)
    rewriter.replaceAllUsesWith(old, tiled);
  rewriter.eraseOp(last);
  require(succeeded(verify(module)), "valid IR after tiling");
  return true;
}

/// Our patterns keep a program valid. Upstream's may not, as they can show that
/// a dynamic size is a wrong one.
bool Case::canonicalize(ModuleOp module) {
  RewritePatternSet patterns(&context);
  populateCanonicalizationPatterns(patterns);
  (void)applyPatternsGreedily(module, std::move(patterns),
                              GreedyRewriteConfig().enableFolding(false));
  require(succeeded(verify(module)), "valid IR after the canonical forms");
  return runPasses(module, [](PassManager &manager) {
    manager.enableVerifier();
    manager.addPass(createCanonicalizerPass());
  });
}

/// Runs some of the steps that a host compiler might, in their usual order.
bool Case::transform(ModuleOp module) {
  auto takes = [&](StringRef step, int rarity) {
    bool taken = random.oneIn(rarity);
    if (taken)
      log << "// " << step << "\n";
    return taken;
  };
  auto maybeRun = [&](StringRef pass, int rarity) {
    return !takes(pass, rarity) || runPasses(module, [&](PassManager &manager) {
      require(succeeded(parsePassPipeline(pass, manager)), pass);
    });
  };
  return maybeRun("convert-stablehlo-to-pool{remarks}", 2) &&
         maybeRun("convert-torch-to-pool{remarks}", 2) &&
         maybeRun("convert-tosa-to-pool{remarks}", 2) &&
         maybeRun("convert-linalg-to-pool{remarks}", 2) &&
         maybeRun("pool-fuse{remarks}", 3) && maybeRun("pool-unfuse", 8) &&
         (!takes("canonicalize", 3) || canonicalize(module)) &&
         (!takes("tile", 5) || tile(module)) && maybeRun("pool-bufferize", 5) &&
         maybeRun("convert-pool-to-runtime", 4) &&
         maybeRun("convert-pool-to-linalg", 6);
}

/// Goes to the LLVM dialect as pool-opt does, or to an object as pool-compile.
bool Case::compile(ModuleOp module) {
  std::string text = drawOptions(random);
  PipelineOptions options;
  llvm::cantFail(parseOptions(text, options));
  auto convention =
      random.pick({Convention::Mlir, Convention::C, Convention::Packed});
  log << "// convention " << int(convention) << ", options " << text << "\n";
  if (convention == Convention::Mlir || random.oneIn(2))
    return runPasses(module, [&](PassManager &manager) {
      buildPoolToLLVMPipeline(manager, options, convention);
    });

  std::string source = printGeneric(module);
  log << "// to an object\n";
  llvm::Expected<Program> program =
      Program::compile({source, "case"}, options, convention);
  llvm::raw_null_ostream discarded;
  llvm::Error error =
      program
          ? llvm::joinErrors(
                emitHeader(program->signatures, llvm::nulls()),
                program->emitCode(llvm::CodeGenFileType::ObjectFile, discarded))
          : program.takeError();
  if (!error)
    return true;
  std::string message = toString(std::move(error));
  log << "// diagnostic: " << message << "\n";
  require(!message.empty(), "a diagnostic with a refusal");
  return false;
}

void Case::check() {
  OwningOpRef<ModuleOp> module = drawModule();
  if (module)
    checkRoundTrips(*module);
  stage = module ? Stage::Verified : Stage::Drawn;
  if (!module)
    return;
  if (transform(*module) && compile(*module))
    stage = Stage::Compiled;
}

void checkCase(Random &random, llvm::raw_ostream &log, Stage &stage) {
  Case(random, log, stage).check();
}

} // namespace poolir::fuzz
