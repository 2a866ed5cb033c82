//===- StockOps.h - PyTorch's own pooling kernels ---------------*- C++ -*-===//
//
// A call is handed back by calling PyTorch's C++ function for the op. That
// costs next to nothing, and its exceptions reach the caller as they are.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_STOCKOPS_H
#define POOLIR_PYTHON_NATIVE_TORCH_STOCKOPS_H

#include "Plans.h"

#include <tuple>

namespace poolir::libtorch {

/// How a C++ parameter is taken from the stack, passed on, and spelled in a
/// symbol: in full at `first`, and by a back-reference if it comes `again`.
/// Those numbers hold where the first parameter is a tensor.
struct TensorParameter {
  static constexpr llvm::StringLiteral first = "RKNS_6TensorE", again = "S3_";
  static Argument take(uint64_t value) {
    return {Tensor::fromStack(value), {}};
  }
  static const RawTensor &pass(const Argument &argument) {
    return argument.tensor.raw();
  }
};

struct ListParameter {
  static constexpr llvm::StringLiteral first = "N3c108ArrayRefIlEE",
                                       again = "S6_";
  static Argument take(uint64_t value) {
    Argument argument;
    takeList(value, argument.integers);
    return argument;
  }
  static llvm::ArrayRef<int64_t> pass(const Argument &argument) {
    return argument.integers;
  }
};

template <typename Number>
struct NumberParameter {
  static Argument take(uint64_t value) {
    return {{}, {static_cast<Number>(value)}};
  }
  static Number pass(const Argument &argument) {
    return static_cast<Number>(argument.integers[0]);
  }
};

struct FlagParameter : NumberParameter<uint8_t> {
  static constexpr llvm::StringLiteral first = "b", again = first;
};

template <typename Inner>
struct OptionalParameter {
  static Argument take(uint64_t value) {
    std::optional<uint64_t> inner = takeOptional(value);
    return inner ? Inner::take(*inner) : Argument{{}, {}, /*isNone=*/true};
  }
  static auto pass(const Argument &argument) {
    return argument.isNone ? std::nullopt
                           : std::optional(Inner::pass(argument));
  }
};

struct DivisorParameter : OptionalParameter<NumberParameter<int64_t>> {
  static constexpr llvm::StringLiteral first = "St8optionalIlE", again = first;
};

struct AxesParameter : OptionalParameter<ListParameter> {
  static constexpr llvm::StringLiteral first = "N3c1016OptionalArrayRefIlEE",
                                       again = first;
};

struct DtypeParameter : OptionalParameter<NumberParameter<int8_t>> {
  static constexpr llvm::StringLiteral first = "St8optionalINS4_10ScalarTypeEE",
                                       again = first;
};

/// The C++ type of a stock function, which returns a tensor or a pair of them.
template <bool ReturnsPair, typename... Parameters>
struct StockType {
  using Arguments = std::array<Argument, sizeof...(Parameters)>;

  /// The symbol of the function at::`space`::`op`, less any overload name.
  static std::string symbol(llvm::StringRef space, llvm::StringRef op) {
    std::string text = "_ZN2at";
    for (llvm::StringRef name : {space, op.split('.').first})
      text += std::to_string(name.size()) + name.str();
    std::string types;
    ((types += llvm::StringRef(types).contains(Parameters::first)
                   ? Parameters::again
                   : Parameters::first),
     ...);
    return text + "E" + types;
  }

  static Arguments take(const uint64_t *stack) {
    return {Parameters::take(*stack++)...};
  }

  /// Calls `function`, and puts its results on `stack`.
  static void call(void *function, const Arguments &arguments,
                   uint64_t *stack) {
    using Result =
        std::conditional_t<ReturnsPair, std::tuple<RawTensor, RawTensor>,
                           RawTensor>;
    Result result = std::apply(
        [&](const auto &...each) {
          using Function = Result (*)(decltype(Parameters::pass(each))...);
          return reinterpret_cast<Function>(function)(
              Parameters::pass(each)...);
        },
        arguments);
    if constexpr (ReturnsPair) {
      stack[0] = Tensor::adopt(std::get<0>(result)).releaseToStack();
      stack[1] = Tensor::adopt(std::get<1>(result)).releaseToStack();
    } else {
      stack[0] = Tensor::adopt(result).releaseToStack();
    }
  }
};

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_STOCKOPS_H
