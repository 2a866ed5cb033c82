//===- candidates.cpp - The planner, opened up for calibration ------------===//
//
// It answers each line of JSON with another. A request has a `module` of one
// pooling on memrefs, a `target`, the `image` and `pooled` sizes of a call, and
// may have `plans`. The answer is empty if the op takes several kernels.
// Otherwise it has the `module` of that kernel with the word PLAN for its plan,
// its `outlines`, and the `variants` and `work` of each of the plans. If the
// request has `choose`, the answer has the plan that the search picks for it.
//
//===----------------------------------------------------------------------===//

#include "Schedule/Candidates.h"
#include "Analysis/Applicability.h"
#include "Schedule/Schedule.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "poolir/Passes.h"
#include "poolir/Pipelines.h"
#include "llvm/Support/JSON.h"

#include <iostream>

using namespace mlir;
using namespace poolir;
namespace json = llvm::json;

static std::string spell(const Plan &plan) {
  std::string text;
  llvm::raw_string_ostream(text) << plan;
  return text;
}

static json::Array spellAll(ArrayRef<Plan> plans) {
  return json::Array(llvm::map_range(plans, spell));
}

static json::Object describe(const Tally &tally) {
  json::Object units;
  for (Unit unit : allUnits())
    if (tally[unit] != 0)
      units[nameOf(unit)] = tally[unit];
  return units;
}

static json::Object describe(const Work &work, const Machine &machine) {
  json::Array blocks;
  for (const Work::Block &block : work.blocks)
    blocks.push_back(json::Object{{"runs", block.frequency.runs},
                                  {"each", describe(block.each)}});
  return json::Object{{"blocks", std::move(blocks)},
                      {"traffic", describe(work.traffic)},
                      {"size", work.codeSize},
                      {"cost", costOf(work, weightsOf(machine.family)).time()}};
}

/// The one kernel that runs `op`, or null.
static PoolingOp onlyKernel(PoolingOp op, bool isDynamic) {
  if (!Problem(op).isOneKernel())
    return {};
  if (isDynamic)
    return op;
  IRRewriter rewriter(op.getContext());
  return decompose(rewriter, op, nullptr).front();
}

/// The plan of the version that serves `sizes`.
static Plan planAt(const Choice &choice, const PoolSpec &spec,
                   const CallSizes &sizes) {
  auto spatial = [&](ArrayRef<int64_t> shape) {
    return shape.slice(spec.firstSpatialDim(), spec.spatialRank);
  };
  if (!choice.small)
    return choice.plan;
  const SizeBounds &bounds = choice.small->bounds;
  bool isWithin =
      spatial(sizes.image).back() <= bounds.mostColumns &&
      llvm::product_of(spatial(sizes.image)) +
              llvm::product_of(spatial(sizes.pooled)) <=
          bounds.mostPixels &&
      llvm::product_of(
          ArrayRef(sizes.image).take_front(spec.firstSpatialDim())) >=
          bounds.leastPlanes;
  return isWithin ? choice.small->plan : choice.plan;
}

static json::Object answer(MLIRContext &context, const json::Object &request) {
  auto module =
      parseSourceString<ModuleOp>(*request.getString("module"), &context);
  PipelineOptions options;
  options.target = request.getString("target")->str();
  options.cpu = request.getString("cpu")->str();
  Machine machine = cantFail(Scheduler::fromOptions(options)).machine;
  CallSizes sizes;
  for (auto [name, shape] :
       {std::pair("image", &sizes.image), std::pair("pooled", &sizes.pooled)})
    for (const json::Value &size : *request.getArray(name))
      shape->push_back(*size.getAsInteger());

  PoolingOp original;
  module->walk([&](PoolingOp op) { original = op; });
  Direction direction = original.getDirection();
  PoolingOp op = onlyKernel(
      original,
      !cast<ShapedType>(original->getOperand(0).getType()).hasStaticShape());
  if (!op)
    return {};
  if (op.getDirection() != direction)
    std::swap(sizes.image, sizes.pooled);

  Problem problem(op);
  json::Object result{{"outlines", spellAll(outlines(problem, machine))}};
  if (request.getBoolean("choose").value_or(false)) {
    Search search(op, machine, std::nullopt);
    result["chosen"] = spell(planAt(search.run(), problem.spec, sizes));
    result["trials"] = search.candidates().size();
  }
  Trial trial(op);
  json::Object variantsOf, workOf;
  for (const json::Value &each : *request.getArray("plans")) {
    std::string text = each.getAsString()->str();
    Plan plan =
        *cast<PlanAttr>(parseAttribute("#pool.plan<" + text + ", version = " +
                                           std::to_string(Plan::kVersion) + ">",
                                       &context))
             .getPlan();
    if (!isApplicable(problem, plan))
      continue;
    variantsOf[text] = spellAll(variants(plan, problem, machine));
    if (request.getBoolean("count").value_or(false))
      workOf[text] = describe(
          trial.count(plan, machine, sizes, INT64_MAX).front(), machine);
  }
  result["variants"] = std::move(variantsOf);
  result["work"] = std::move(workOf);

  op.setPlan({});
  std::string text, placeholder = spell({});
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().useLocalScope());
  result["module"] =
      text.replace(text.find(placeholder), placeholder.size(), "PLAN");
  return result;
}

int main() {
  DialectRegistry registry;
  registerPipelineDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  for (std::string line; std::getline(std::cin, line);) {
    json::Value request = cantFail(json::parse(line));
    llvm::outs() << json::Value(answer(context, *request.getAsObject()))
                 << "\n";
    llvm::outs().flush();
  }
}
