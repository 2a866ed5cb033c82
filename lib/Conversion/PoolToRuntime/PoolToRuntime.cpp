//===- PoolToRuntime.cpp - Gradients as library calls ---------------------===//
//
//   pool.pool2d_grad ... ins(%dy) outs(%dx)
//
// becomes the stores that fill a poolrt_desc, and
//
//   func.call @poolrt_backward_f32(%desc, %dy, %x, %indices, %dx)
//
//===----------------------------------------------------------------------===//

#include "Emit/Axis.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "poolir/Passes.h"
#include "poolir/Runtime/poolrt.h"

namespace poolir {
#define GEN_PASS_DEF_CONVERTPOOLTORUNTIME
#include "poolir/Passes.h.inc"

constexpr StringLiteral kCallee = "poolrt_backward_f32";
constexpr size_t kWords = sizeof(poolrt_desc) / sizeof(int64_t);

// The descriptor numbers these as the dialect does.
static_assert(int(Layout::Blocked) == POOLRT_BLOCKED &&
              int(SizeRule::SameLower) == POOLRT_SAME_LOWER &&
              int(NanMode::Ignore) == POOLRT_NAN_IGNORE &&
              int(IndexEncoding::Window) == POOLRT_INDEX_WINDOW &&
              int(TapCount::Kernel) + POOLRT_DIVISOR_VALID ==
                  POOLRT_DIVISOR_KERNEL);

static int64_t runtimeKind(Kind kind) {
  switch (kind) {
  case Kind::Max:
    return POOLRT_MAX;
  case Kind::Min:
    return POOLRT_MIN;
  case Kind::Avg:
    return POOLRT_AVG;
  case Kind::Lp:
    return POOLRT_LP;
  }
  llvm_unreachable("unknown kind");
}

/// The descriptor, but for the sizes.
static poolrt_desc describe(const Problem &problem, int64_t taskBytes) {
  const PoolSpec &spec = problem.spec;
  poolrt_desc desc = poolrt_default_desc();
  desc.kind = runtimeKind(spec.kind);
  desc.layout = int64_t(spec.layout);
  desc.rank = spec.spatialRank;
  desc.size_rule = POOLRT_ADAPTIVE;
  for (auto [axis, window] : llvm::enumerate(spec.windows)) {
    desc.kernel[axis] = window.kernel;
    desc.strides[axis] = window.stride;
    desc.dilations[axis] = window.dilation;
    desc.pad_begin[axis] = window.padBegin;
    desc.pad_end[axis] = window.padEnd;
    desc.size_rule = int64_t(window.rule);
  }
  desc.divisor_mode = spec.divisor.taps
                          ? POOLRT_DIVISOR_VALID + int64_t(*spec.divisor.taps)
                          : int64_t(POOLRT_DIVISOR_FIXED);
  desc.divisor = spec.divisor.constant;
  desc.p = spec.p;
  desc.nan_mode = int64_t(spec.nan);
  if (taskBytes >= 0)
    desc.task_bytes = taskBytes ? taskBytes : kMaxElements;
  desc.index_encoding = int64_t(spec.indexEncoding);
  if (problem.indexType)
    desc.index_bytes = problem.indexType.getIntOrFloatBitWidth() / 8;
  return desc;
}

static SmallVector<Index>
descriptorWords(const Problem &problem, int64_t taskBytes, const Shape &shape) {
  auto known =
      llvm::bit_cast<std::array<int64_t, kWords>>(describe(problem, taskBytes));
  SmallVector<Index> words(known.begin(), known.end());
  auto field = [&](size_t offset) { return &words[offset / sizeof(int64_t)]; };
  *field(offsetof(poolrt_desc, batch)) = shape.outer.front();
  *field(offsetof(poolrt_desc, channels)) =
      productOf(ArrayRef(shape.outer).drop_front()) * shape.inner;
  *field(offsetof(poolrt_desc, block)) = maxOf(shape.inner, 1);
  for (auto [number, axis] : llvm::enumerate(shape.axes)) {
    field(offsetof(poolrt_desc, input))[number] = axis.input;
    field(offsetof(poolrt_desc, output))[number] = axis.output;
  }
  return words;
}

static Value addressOf(Emitter &b, Value memref) {
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  if (!memref)
    return LLVM::ZeroOp::create(b, pointer);
  Index address(b, memref::ExtractAlignedPointerAsIndexOp::create(b, memref));
  return LLVM::IntToPtrOp::create(b, pointer, address.value(b, b.getI64Type()));
}

namespace {
struct CallRuntime : OpInterfaceRewritePattern<PoolingOp> {
  explicit CallRuntime(MLIRContext *context, int64_t taskBytes = -1)
      : OpInterfaceRewritePattern(context), taskBytes(taskBytes) {}

  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    Problem problem(op);
    auto isElsewhere = [](Type type) {
      auto memref = dyn_cast<MemRefType>(type);
      return memref && memref.getMemorySpace();
    };
    auto module = op->getParentOfType<ModuleOp>();
    if (problem.direction != Direction::Gradient || !problem.element.isF32() ||
        !op.hasPureBufferSemantics() || !problem.isContiguous ||
        llvm::any_of(op->getOperandTypes(), isElsewhere) || !module)
      return rewriter.notifyMatchFailure(op,
                                         "not a gradient on dense f32 memrefs");
    if (problem.spec.skipsNans() ||
        !op.hasOnlyClauses({"kernel", "strides", "dilations", "pad_begin",
                            "pad_end", "auto_pad", "rounding", "divisor", "p",
                            "nan", "empty_value", "index_encoding"}))
      return rewriter.notifyMatchFailure(op,
                                         "a clause has no descriptor field");

    Emitter b(op.getLoc(), rewriter);
    SmallVector<Type> pointers(5, b.getType<LLVM::LLVMPointerType>());
    FunctionType type = b.getFunctionType(pointers, b.getI32Type());
    if (!module.lookupSymbol(kCallee)) {
      b.setInsertionPointToStart(module.getBody());
      func::FuncOp::create(b, kCallee, type).setPrivate();
    }
    auto callee = module.lookupSymbol<func::FuncOp>(kCallee);
    if (!callee || callee.getFunctionType() != type)
      return rewriter.notifyMatchFailure(op, "the helper's name is taken");
    std::optional<Plan> plan = op.getPlan();
    op = unfuse(rewriter, op);
    // Inside a parallel loop, each iteration needs a descriptor of its own.
    b.setInsertionPoint(op);
    Shape shape(b, op, problem);
    Value descriptor =
        memref::AllocOp::create(b, MemRefType::get(kWords, b.getI64Type()));
    SmallVector<Index> words =
        descriptorWords(problem, plan ? plan->taskBytes : taskBytes, shape);
    for (auto [number, word] : llvm::enumerate(words))
      store(b, {}, word.value(b, b.getI64Type()), descriptor, int64_t(number));

    PoolOperands roles = op.getRoles();
    SmallVector<Value> arguments;
    for (Value memref : {descriptor, roles.pooled, roles.savedInput,
                         roles.indices, roles.image})
      arguments.push_back(addressOf(b, memref));
    Value status = func::CallOp::create(b, kCallee, b.getI32Type(), arguments)
                       .getResult(0);
    memref::DeallocOp::create(b, descriptor);
    cf::AssertOp::create(b,
                         compare(b, arith::CmpIPredicate::eq, status,
                                 integerLike(b, status, POOLRT_OK)),
                         "expected poolrt_backward_f32 to succeed");
    rewriter.eraseOp(op);
    return success();
  }

  int64_t taskBytes;
};

struct PoolToRuntimePass : impl::ConvertPoolToRuntimeBase<PoolToRuntimePass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<CallRuntime>(&getContext(), taskBytes);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

void populatePoolToRuntimePatterns(RewritePatternSet &patterns) {
  patterns.add<CallRuntime>(patterns.getContext());
}

} // namespace poolir
