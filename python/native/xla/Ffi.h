//===- Ffi.h - The part of XLA's C interface that we use --------*- C++ -*-===//
//
// XLA passes a custom call to its handler in C structs, to which it only ever
// appends. These declarations have the layout of version 0.3, so that building
// needs no jaxlib. test/peers/test_jax_abi.py holds them against its header.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_XLA_FFI_H
#define POOLIR_PYTHON_NATIVE_XLA_FFI_H

#include <cstddef>
#include <cstdint>

namespace poolir::xla {

// NOLINTBEGIN(performance-enum-size): the sizes are XLA's.
enum class ErrorCode : int32_t {
  InvalidArgument = 3,
  ResourceExhausted = 8,
  Internal = 13
};
enum class Stage : int32_t { Instantiate = 0 };
enum class ExtensionType : int32_t { Metadata = 1 };
enum class AttributeType : int32_t { String = 4 };
// NOLINTEND(performance-enum-size)

constexpr int32_t kMajorVersion = 0, kMinorVersion = 3;

struct Api;
struct Context;
struct Error;

struct Extension {
  size_t size;
  ExtensionType type;
  Extension *next;
};

/// The first member of most structs: their size, and a list of extensions.
struct Head {
  size_t size;
  Extension *extensions = nullptr;
};

struct Version {
  Head head;
  int32_t majorNumber, minorNumber;
};

struct Text {
  const char *data;
  size_t size;
};

struct Buffer {
  Head head;
  int32_t elementType;
  void *data;
  int64_t rank;
  const int64_t *sizes;
};

/// A call's arguments, or its results.
struct Buffers {
  Head head;
  int64_t count;
  const int32_t *types;
  const Buffer *const *items;
};

struct Attributes {
  Head head;
  int64_t count;
  const AttributeType *types;
  const Text *const *names;
  const void *const *items;
};

struct CallFrame {
  Head head;
  const Api *api;
  Context *context;
  Stage stage;
  Buffers arguments, results;
  Attributes attributes;
};

/// What a handler says of itself when it is registered.
struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
  int64_t stateType;
};

struct MetadataExtension {
  Extension base;
  Metadata *metadata;
};

struct ErrorRequest {
  Head head;
  const char *message;
  ErrorCode code;
};

struct TypeInfo {
  Head head;
  void (*destroy)(void *object);
};

struct TypeRequest {
  Head head;
  Text name;
  int64_t *type;
  const TypeInfo *info;
};

/// Sets or gets the object that one call site of an executable owns.
struct StateRequest {
  Head head;
  Context *context;
  Stage stage;
  int64_t *type;
  void *state;
};

struct Api {
  Head head;
  Version version;
  const void *unusedBeforeErrors;
  Error *(*createError)(ErrorRequest *);
  const void *unusedBeforeTypes[4];
  Error *(*registerType)(TypeRequest *);
  const void *unusedBeforeStates;
  Error *(*setState)(StateRequest *);
  Error *(*getState)(StateRequest *);
};

} // namespace poolir::xla

#endif // POOLIR_PYTHON_NATIVE_XLA_FFI_H
