//===- Allocations.cpp - A failed allocation becomes a status -------------===//
//
// A function that allocates keeps its live blocks in a table on its stack, so
// that any early exit can free them. Tasks run on other threads and return
// nothing, so a callee reports a failure through one more parameter, which
// points to a flag in the wrapper's frame.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ToLLVM/Allocations.h"
#include "ABI/Wrapper.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace poolir;

static bool isWrapper(LLVMFuncOp function) {
  return function->hasAttr(kChecksAttrName);
}

static SmallVector<CallOp> callsOf(LLVMFuncOp function, StringRef callee) {
  return SmallVector<CallOp>(
      llvm::make_filter_range(function.getOps<CallOp>(), [&](CallOp call) {
        return call.getCallee() == callee;
      }));
}

static Type pointerType(Builder &b) { return b.getType<LLVMPointerType>(); }

/// Defines `name(table, size, ...)`, which runs `body` on the address of each
/// entry. The body ends by leaving, or by a branch to its second argument.
static LLVMFuncOp
defineTableLoop(SymbolTable &symbols, StringRef name, unsigned morePointers,
                function_ref<void(ImplicitLocOpBuilder &, Value entry,
                                  Block *next, ValueRange more)>
                    body) {
  ImplicitLocOpBuilder b(symbols.getOp()->getLoc(),
                         symbols.getOp()->getContext());
  Type pointer = pointerType(b), i64 = b.getI64Type();
  SmallVector<Type> parameters = {pointer, i64};
  parameters.append(morePointers, pointer);
  auto function = LLVMFuncOp::create(
      b, name, LLVMFunctionType::get(b.getType<LLVMVoidType>(), parameters),
      Linkage::Internal);
  symbols.insert(function);
  Block *start = function.addEntryBlock(b);
  Region *region = &function.getBody();
  Block *loop = b.createBlock(region, region->end(), i64, b.getLoc());
  Block *next = b.createBlock(region, region->end());
  Block *done = b.createBlock(region, region->end());
  ReturnOp::create(b, ValueRange());

  b.setInsertionPointToEnd(start);
  BrOp::create(b, ValueRange(ConstantOp::create(b, i64, 0)), loop);
  b.setInsertionPointToEnd(loop);
  Value index = loop->getArgument(0);
  body(b, GEPOp::create(b, pointer, pointer, start->getArgument(0), index),
       next, start->getArguments().drop_front(2));
  b.setInsertionPointToEnd(next);
  Value following = AddOp::create(b, index, ConstantOp::create(b, i64, 1));
  CondBrOp::create(
      b,
      ICmpOp::create(b, ICmpPredicate::ult, following, start->getArgument(1)),
      loop, following, done, ValueRange());
  return function;
}

namespace {
/// The helpers that work on a table of live blocks. Unused entries are null.
struct TableHelpers {
  explicit TableHelpers(SymbolTable &symbols);

  /// `(table, size, from, to)` replaces the first entry that equals `from`.
  LLVMFuncOp replace;
  /// `(table, size)` frees every entry.
  LLVMFuncOp release;
};

/// Rewrites one function that allocates, or calls one that does.
class Checker {
public:
  /// A callee takes the flag as its last parameter. Others own theirs.
  Checker(LLVMFuncOp function, const TableHelpers &helpers, bool isCallee);

  void checkOwnAllocations();
  void checkCall(CallOp call);
  /// Makes the function leave after each check that fails.
  void addBranches();

private:
  void releaseAll();
  void failIf(Operation *hasFailed) { checks.insert(hasFailed); }

  LLVMFuncOp function;
  const TableHelpers &helpers;
  ImplicitLocOpBuilder b;
  Value flag, table, size;
  Block *failure;
  DenseSet<Operation *> checks;
};
} // namespace

TableHelpers::TableHelpers(SymbolTable &symbols) {
  replace = defineTableLoop(
      symbols, "pool.replace_block", 2,
      [](ImplicitLocOpBuilder &b, Value entry, Block *next, ValueRange more) {
        Block *loop = b.getBlock(), *found = b.createBlock(next);
        StoreOp::create(b, more[1], entry);
        ReturnOp::create(b, ValueRange());
        b.setInsertionPointToEnd(loop);
        Value held = LoadOp::create(b, pointerType(b), entry);
        CondBrOp::create(b, ICmpOp::create(b, ICmpPredicate::eq, held, more[0]),
                         found, next);
      });
  release = defineTableLoop(
      symbols, "pool.free_blocks", 0,
      [&](ImplicitLocOpBuilder &b, Value entry, Block *next, ValueRange) {
        auto type =
            LLVMFunctionType::get(b.getType<LLVMVoidType>(), pointerType(b));
        if (OpBuilder detached(b.getContext()); !symbols.lookup("free"))
          symbols.insert(
              LLVMFuncOp::create(detached, b.getLoc(), "free", type));
        CallOp::create(b, type, "free",
                       ValueRange(LoadOp::create(b, pointerType(b), entry)));
        BrOp::create(b, next);
      });
}

/// A live block is the last that its call of malloc gave, or else a branch has
/// handed it on, as a pointer or inside a memref.
static unsigned boundLiveBlocks(LLVMFuncOp function) {
  unsigned bound = callsOf(function, "malloc").size();
  if (bound == 0)
    return 0;
  for (Block &block : llvm::drop_begin(function.getBody()))
    bound += llvm::count_if(block.getArgumentTypes(),
                            llvm::IsaPred<LLVMPointerType, LLVMStructType>);
  return bound;
}

Checker::Checker(LLVMFuncOp function, const TableHelpers &helpers,
                 bool isCallee)
    : function(function), helpers(helpers),
      b(ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                           &function.front())) {
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  auto zeroedLocal = [&](Type type) {
    Value local = AllocaOp::create(b, pointerType(b), type,
                                   ConstantOp::create(b, i64, 1));
    StoreOp::create(b, ZeroOp::create(b, type), local);
    return local;
  };
  flag = isCallee ? function.getArguments().back() : zeroedLocal(i32);
  if (unsigned entries = boundLiveBlocks(function)) {
    size = ConstantOp::create(b, i64, entries);
    table = zeroedLocal(LLVMArrayType::get(pointerType(b), entries));
  }

  // A wrapper whose check fails inside a loop may hold temporaries.
  for (ReturnOp exit : function.getOps<ReturnOp>())
    if (isWrapper(function) && !matchPattern(exit.getArg(), m_Zero())) {
      b.setInsertionPoint(exit);
      releaseAll();
    }

  failure = b.createBlock(&function.getBody(), function.getBody().end());
  releaseAll();
  Value status = ConstantOp::create(b, i32, kOutOfMemory);
  if (isWrapper(function)) {
    ReturnOp::create(b, status);
    return;
  }
  if (isCallee)
    StoreOp::create(b, status, flag, alignof(int32_t), /*isVolatile=*/false,
                    /*isNonTemporal=*/false, /*isInvariantGroup=*/false,
                    AtomicOrdering::monotonic);
  else
    Trap::create(b); // It is called through a pointer, and has nobody to tell.
  ReturnOp::create(b, llvm::map_to_vector(function.getResultTypes(),
                                          [&](Type type) -> Value {
                                            return PoisonOp::create(b, type);
                                          }));
}

void Checker::releaseAll() {
  if (table)
    CallOp::create(b, helpers.release, ValueRange{table, size});
}

void Checker::addBranches() {
  // An alloca outside the entry block would take stack space dynamically.
  Block *entry = &function.front();
  for (AllocaOp local : llvm::to_vector(entry->getOps<AllocaOp>()))
    if (Operation *count = local.getArraySize().getDefiningOp<ConstantOp>()) {
      b.setInsertionPointToStart(entry);
      local.getArraySizeMutable().assign(b.clone(*count)->getResult(0));
      local->moveAfter(&entry->front());
    }
  // From the end, so that no op moves twice.
  auto ordered = llvm::filter_to_vector(
      llvm::make_pointer_range(function.getBody().getOps()),
      [&](Operation *op) { return checks.contains(op); });
  for (Operation *check : llvm::reverse(ordered)) {
    Block *before = check->getBlock();
    Block *after = before->splitBlock(check->getNextNode());
    b.setInsertionPointToEnd(before);
    CondBrOp::create(b, check->getResult(0), failure, after);
  }
}

void Checker::checkOwnAllocations() {
  if (!table)
    return;
  for (CallOp call : callsOf(function, "free")) {
    b.setInsertionPoint(call);
    CallOp::create(b, helpers.replace,
                   ValueRange{table, size, call.getArgOperands()[0],
                              ZeroOp::create(b, pointerType(b))});
  }
  for (CallOp call : callsOf(function, "malloc")) {
    b.setInsertionPointAfter(call);
    Value null = ZeroOp::create(b, pointerType(b));
    Value bytes = call.getArgOperands()[0];
    Value isNull = ICmpOp::create(b, ICmpPredicate::eq, call.getResult(), null);
    // malloc(0) may give null, which is no failure.
    Value isNeeded = ICmpOp::create(b, ICmpPredicate::ne, bytes,
                                    ZeroOp::create(b, bytes.getType()));
    failIf(AndOp::create(b, isNull, isNeeded));
    CallOp::create(b, helpers.replace,
                   ValueRange{table, size, null, call.getResult()});
  }
}

void Checker::checkCall(CallOp call) {
  call.getCalleeOperandsMutable().append(flag);
  b.setInsertionPointAfter(call);
  Value status = LoadOp::create(
      b, b.getI32Type(), flag, alignof(int32_t), /*isVolatile=*/false,
      /*isNonTemporal=*/false, /*isInvariant=*/false,
      /*isInvariantGroup=*/false, AtomicOrdering::monotonic);
  failIf(ICmpOp::create(b, ICmpPredicate::ne, status,
                        ZeroOp::create(b, b.getI32Type())));
}

static void addFlagParameter(LLVMFuncOp function) {
  Builder b(function.getContext());
  function.front().addArgument(pointerType(b), function.getLoc());
  function.setFunctionType(LLVMFunctionType::get(
      function.getFunctionType().getReturnType(),
      llvm::to_vector(function.front().getArgumentTypes())));
  function.removeArgAttrsAttr();
}

void poolir::checkAllocations(ModuleOp module) {
  SymbolTableCollection tables;
  SymbolTable &symbols = tables.getSymbolTable(module);
  auto allocator = symbols.lookup<LLVMFuncOp>("malloc");
  if (!allocator || !allocator.isExternal() ||
      allocator.getNumArguments() != 1 ||
      !isa<LLVMPointerType>(allocator.getFunctionType().getReturnType()) ||
      llvm::none_of(module.getOps<LLVMFuncOp>(), isWrapper))
    return;

  // Follow the calls upward from malloc, as far as the wrappers.
  SymbolUserMap users(tables, module);
  SetVector<LLVMFuncOp> fallible;
  DenseSet<Operation *> callees;
  DenseMap<Operation *, SmallVector<CallOp>> fallibleCalls;
  for (Operation *call : users.getUsers(allocator))
    if (auto caller = call->getParentOfType<LLVMFuncOp>())
      fallible.insert(caller);
  for (size_t next = 0; next < fallible.size(); ++next) {
    LLVMFuncOp function = fallible[next];
    ArrayRef<Operation *> calls = users.getUsers(function);
    if (!function.isPrivate() || !llvm::all_of(calls, llvm::IsaPred<CallOp>))
      continue;
    callees.insert(function);
    for (Operation *call : calls) {
      auto caller = call->getParentOfType<LLVMFuncOp>();
      fallible.insert(caller);
      fallibleCalls[caller].push_back(cast<CallOp>(call));
    }
  }

  TableHelpers helpers(symbols);
  for (LLVMFuncOp function : fallible) {
    bool isCallee = callees.contains(function);
    if (isCallee)
      addFlagParameter(function);
    Checker checker(function, helpers, isCallee);
    checker.checkOwnAllocations();
    for (CallOp call : fallibleCalls.lookup(function))
      checker.checkCall(call);
    checker.addBranches();
  }
}
