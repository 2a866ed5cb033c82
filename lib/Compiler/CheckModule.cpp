//===- CheckModule.cpp - What LLVM must not be given ----------------------===//
//
// LLVM reports most of what it cannot compile, and Isolation.h catches that.
// These are the cases in which it would crash without a word.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Machine.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

/// Code generation counts the parts of a value in 16 bits.
constexpr uint64_t kMaxParts = UINT16_MAX;

/// The numbers in a value of `type`, where a wide integer counts by its bits.
/// A type that no back end of ours has counts as too many.
static uint64_t countParts(Type *type) {
  if (auto *array = dyn_cast<ArrayType>(type))
    return SaturatingMultiply(array->getNumElements(),
                              countParts(array->getElementType()));
  if (auto *vector = dyn_cast<VectorType>(type))
    return SaturatingMultiply<uint64_t>(
        vector->getElementCount().getKnownMinValue(),
        countParts(vector->getElementType()));
  if (isa<TargetExtType>(type) || type->isIntegerTy(0))
    return UINT64_MAX;
  if (type->isIntegerTy() && type->getIntegerBitWidth() > 64)
    return type->getIntegerBitWidth();
  uint64_t parts = !type->isStructTy();
  for (Type *field : type->subtypes())
    parts = SaturatingAdd(parts, countParts(field));
  return parts;
}

static Error refuseType(StringRef expected, Type *found) {
  std::string name;
  raw_string_ostream(name) << *found;
  return createStringError("expected " + expected + ", found " + name);
}

static Error checkAssembly(const InlineAsm &assembly, const Triple &triple) {
  FunctionType *type = assembly.getFunctionType();
  if (Error error = InlineAsm::verify(type, assembly.getConstraintString()))
    return createStringError("expected inline assembly that fits its "
                             "constraints, but LLVM says: " +
                             toString(std::move(error)));
  SmallVector<Type *> operands(type->subtypes());
  append_range(operands, type->getReturnType()->subtypes());
  for (Type *operand : operands)
    if (uint64_t bits = operand->getPrimitiveSizeInBits().getKnownMinValue();
        bits > (triple.isX86() ? 512 : 128) ||
        (operand->isVectorTy() && !isPowerOf2_64(bits)))
      return refuseType("operands of inline assembly that fit a register",
                        operand);
  return Error::success();
}

static Error checkInstruction(const Instruction &instruction) {
  SmallVector<const Value *> values(instruction.operand_values());
  values.push_back(&instruction);
  for (const Value *value : values) {
    if (countParts(value->getType()) > kMaxParts)
      return refuseType("types that LLVM can generate code for",
                        value->getType());
    if (auto *assembly = dyn_cast<InlineAsm>(value))
      if (Error error = checkAssembly(
              *assembly, instruction.getModule()->getTargetTriple()))
        return error;
  }
  return Error::success();
}

Error poolir::checkModule(const Module &module) {
  if (const Triple &triple = module.getTargetTriple();
      !triple.isOSBinFormatELF() && !triple.isOSBinFormatMachO() &&
      !triple.isOSBinFormatCOFF())
    return createStringError(
        "expected a target with ELF, Mach-O or COFF objects, found '" +
        triple.str() + "'");
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (Error error = checkInstruction(instruction))
        return error;
  std::string problems;
  if (raw_string_ostream stream(problems); verifyModule(module, &stream))
    return createStringError("expected valid LLVM IR, but LLVM says: " +
                             StringRef(problems).rtrim());
  return Error::success();
}
