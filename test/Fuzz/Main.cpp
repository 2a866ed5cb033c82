//===- Main.cpp - pool-fuzz -----------------------------------------------===//
//
// A worker process checks cases in turn. When one kills it, the case is
// reported and a new worker goes on with the next.
//
//===----------------------------------------------------------------------===//

#include "Properties.h"
#include "poolir/Pipelines.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poolir::fuzz;

/// Debian's libMLIR is not instrumented, so it cannot unpoison what the inline
/// code of LLVM's allocators poisons here.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:handle_abort=1:handle_sigill=1:"
         "malloc_context_size=2:max_allocation_size_mb=1024";
}
extern "C" const char *__ubsan_default_options() {
  return "print_stacktrace=1";
}

/// The CPU time after which a case counts as a hang.
constexpr time_t kHangSeconds = 60;

namespace {
struct Options {
  cl::OptionCategory category{"pool-fuzz options"};
  cl::cat own{category};
  cl::opt<unsigned> seed{"seed", own, cl::desc("The series of cases (0)")};
  cl::opt<unsigned> first{"first", own, cl::desc("The first case (0)")};
  cl::opt<unsigned> cases{"cases", own, cl::desc("Stop after so many cases")};
  cl::opt<unsigned> seconds{"seconds", own, cl::init(60),
                            cl::desc("Without --cases, the CPU time (60)")};
  cl::opt<bool> verbose{"verbose", own,
                        cl::desc("Print each program and its steps")};
};

/// In memory that the workers share with their parent.
struct Progress {
  unsigned cases = 0, verified = 0, compiled = 0;
  double seconds = 0;
  Stage stage = Stage::Drawn;
  bool isInCase = false;

  bool isDone(const Options &options) const {
    return options.cases ? cases >= options.cases : seconds >= options.seconds;
  }
  void endCase() {
    ++cases;
    verified += stage >= Stage::Verified;
    compiled += stage == Stage::Compiled;
    isInCase = false;
  }
};
} // namespace

static void work(const Options &options, Progress &progress) {
  double before = progress.seconds;
  while (!progress.isDone(options)) {
    itimerval limit{{}, {kHangSeconds, 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    progress.isInCase = true;
    progress.stage = Stage::Drawn;
    unsigned number = options.first + progress.cases;
    raw_ostream &log = options.verbose ? errs() : nulls();
    log << "// case " << number << "\n";
    Random random(options.seed, number);
    checkCase(random, log, progress.stage);
    progress.endCase();
    progress.seconds = before + double(clock()) / CLOCKS_PER_SEC;
  }
}

/// Runs one worker to its end. Gives what went wrong, if anything.
static StringRef runWorker(const Options &options, Progress &progress) {
  pid_t worker = fork();
  if (worker == 0) {
    work(options, progress);
    std::exit(0);
  }
  int status = 0;
  if (worker < 0 || waitpid(worker, &status, 0) < 0)
    reportFatalUsageError("could not run a worker process");
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
    return "a hang";
  return status ? "a failure" : "";
}

int main(int argc, char **argv) {
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv, "pool-fuzz: see docs/testing.md\n");
  poolir::registerPasses();

  Progress &progress =
      *new (mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Progress;
  unsigned findings = 0, foreign = 0;
  while (!progress.isDone(options)) {
    StringRef fault = runWorker(options, progress);
    if (fault.empty())
      continue;
    bool isForeign = progress.isInCase && progress.stage == Stage::Foreign;
    ++(isForeign ? foreign : findings);
    // Leaks are found when the worker exits, after its last case.
    if (!progress.isInCase)
      break;
    errs() << formatv("{0}: {1}; see it with ./dev fuzz --seed {2} --first {3} "
                      "--cases 1 --verbose\n",
                      isForeign ? "upstream" : "finding", fault,
                      options.seed.getValue(), options.first + progress.cases);
    progress.endCase();
  }
  outs() << formatv("{0} cases in {1:F0} s: {2} verified, {3} compiled, {4} "
                    "findings, {5} faults in upstream's reading\n",
                    progress.cases, progress.seconds, progress.verified,
                    progress.compiled, findings, foreign);
  if (progress.cases >= 100 && progress.compiled < progress.cases / 4) {
    errs() << "error: expected a quarter of the cases to compile\n";
    return 1;
  }
  return findings ? 1 : 0;
}
