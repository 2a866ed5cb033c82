//===- HostImport.cpp - Importing only what becomes a kernel --------------===//
//
// Whether a pooling should be a kernel shows only on its pool op, which has
// absorbed the ops around it. So a copy of the module is imported first, and
// the ops that led to an unwanted pool op there are kept from the real import.
// The same goes for fusion.
//
//===----------------------------------------------------------------------===//

#include "Compiler/HostImport.h"
#include "Compiler/Compiler.h"
#include "Compiler/HostWork.h"
#include "Dialect/Pool/IR/Remarks.h"
#include "Import/Absorb/Convert.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace poolir;

std::string poolir::describeProblem(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(op->getOperands().take_front().getTypes(), stream);
  stream << (op->getNumResults() ? " -> " : "");
  llvm::interleaveComma(op->getResultTypes(), stream);
  return text;
}

static LeftPooling describeLeft(Operation *op, std::string reason) {
  return {op->getName().getStringRef().str(), describeProblem(op),
          std::move(reason)};
}

void poolir::leave(Operation *op, std::string reason,
                   std::vector<LeftPooling> &left) {
  tell(op->getLoc(), Outcome::Left, "kernels",
       op->getName().getStringRef() + " stays with the host: " + reason,
       /*prints=*/true);
  left.push_back(describeLeft(op, std::move(reason)));
}

static LogicalResult importAll(const Session &session, ModuleOp module,
                               bool remarks) {
  return session.runPasses(module, [&](OpPassManager &manager) {
    manager.addPass(createConvertTorchToPool({remarks}));
    manager.addPass(createConvertStablehloToPool({remarks}));
    manager.addPass(createConvertLinalgToPool({remarks}));
    manager.addPass(createConvertTosaToPool({remarks}));
  });
}

/// A copy of `host` in which the location of each op points to its original.
/// The import gives that location to the ops that it makes of it.
static OwningOpRef<ModuleOp> cloneTraceably(ModuleOp host) {
  IRMapping mapping;
  auto copy = cast<ModuleOp>(host->clone(mapping));
  for (auto [original, clone] : mapping.getOperationMap())
    clone->setLoc(OpaqueLoc::get(original, clone->getLoc()));
  return copy;
}

static Operation *originalAt(Location loc) {
  return OpaqueLoc::getUnderlyingLocationOrNull<Operation *>(loc);
}

static std::string whyLeft(PoolingOp op, ModuleOp module,
                           const HostLimits &limits,
                           const DenseSet<Value> &constants) {
  if (isNormalization(op))
    return "it is a part of a normalization";
  // A host may have no code of its own for the gradient of a maximum.
  if (!op.getRoles().savedInput &&
      llvm::all_of(op.getDpsInputs(),
                   [&](Value input) { return constants.contains(input); }))
    return "its input is constant";
  return whyNoKernel(op, module, limits);
}

/// The ops of the host that the pool ops of `trial` should not be made from.
static llvm::MapVector<Operation *, std::string>
findUnwanted(ModuleOp trial, const HostLimits &limits) {
  DenseSet<Value> constants = findConstants(trial);
  llvm::MapVector<Operation *, std::string> unwanted;
  trial.walk([&](Operation *op) {
    Operation *original = originalAt(op->getLoc());
    if (!original || original->getName() == op->getName())
      return;
    std::string reason;
    if (auto pooling = dyn_cast<PoolingOp>(op))
      reason = whyLeft(pooling, trial, limits, constants);
    // Pool ops take signless integers, and IREE refuses the cast to them.
    else if (limits.isFreestanding && isa<tensor::BitcastOp>(op))
      reason = "its integers are unsigned or signed, and not signless";
    if (!reason.empty())
      unwanted.try_emplace(original, std::move(reason));
  });
  return unwanted;
}

/// Gives `op` one of the attributes that hold rewrites back, if it lacks it.
static bool keep(Operation *op, StringRef name = import::kKeepAttrName) {
  bool isNew = !op->hasAttr(name);
  op->setDiscardableAttr(name, UnitAttr::get(op->getContext()));
  return isNew;
}

static void forgetKept(ModuleOp host) {
  host.walk([](Operation *op) {
    op->removeDiscardableAttr(import::kKeepAttrName);
    op->removeDiscardableAttr(import::kKeepInputAttrName);
  });
}

LogicalResult poolir::importForHost(const Session &session, ModuleOp host,
                                    const HostLimits &limits,
                                    std::vector<LeftPooling> &left) {
  OwningOpRef<ModuleOp> trial = cloneTraceably(host);
  {
    ScopedDiagnosticHandler noteRefusals(
        host.getContext(), [&](Diagnostic &each) {
          std::string text = each.str();
          StringRef reason = text;
          Operation *op = originalAt(each.getLocation());
          if (op && reason.consume_front(import::kRefusalPrefix))
            left.push_back(describeLeft(op, reason.str()));
          return success(each.getSeverity() != DiagnosticSeverity::Error);
        });
    if (failed(importAll(session, *trial, /*remarks=*/true)))
      return failure();
  }
  for (auto &[op, reason] : findUnwanted(*trial, limits)) {
    keep(op);
    leave(op, std::move(reason), left);
  }
  LogicalResult result = importAll(session, host, /*remarks=*/false);
  forgetKept(host);
  return result;
}

static LogicalResult fuseAll(const Session &session, ModuleOp module) {
  return session.runPasses(module, [](OpPassManager &manager) {
    manager.addPass(createPoolFuse());
  });
}

LogicalResult poolir::fuseForHost(const Session &session, ModuleOp host,
                                  const HostLimits &limits) {
  // What one pooling leaves, the next may take.
  for (bool hasKeptMore = true; std::exchange(hasKeptMore, false);) {
    OwningOpRef<ModuleOp> trial = cloneTraceably(host);
    if (failed(fuseAll(session, *trial)))
      return failure();
    trial->walk([&](FusedOp op) {
      Operation *original = originalAt(op.getLoc());
      if (limits.isFreestanding && takesFromWeights(op) &&
          keep(original, import::kKeepInputAttrName))
        hasKeptMore = true;
      else if (!whyNoKernel(op, *trial, limits).empty())
        hasKeptMore |= keep(original);
    });
  }
  LogicalResult result = fuseAll(session, host);
  forgetKept(host);
  return result;
}
