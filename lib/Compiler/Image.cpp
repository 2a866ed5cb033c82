//===- Image.cpp - A compiled program as bytes ----------------------------===//
//
// An image is a tag, a checksum of the rest, and the fields in the order of
// `visit`. A number takes 8 bytes, and a string or list starts with its length.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Image.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace poolir;

/// Its number changes with the format, and with the entry points' convention.
constexpr StringLiteral kTag = "poolir image 1\n";

namespace {
struct Writer {
  void number(uint64_t value) {
    support::endian::write(stream, value, endianness::little);
  }
  void text(StringRef value) {
    number(value.size());
    stream << value;
  }
  template <typename T, typename Fn>
  void list(const std::vector<T> &values, Fn visitOne) {
    number(values.size());
    for_each(values, visitOne);
  }

  raw_ostream &stream;
};

/// Past the end of the bytes, it reads zeros.
struct Reader {
  StringRef take(size_t size) {
    isShort |= size > rest.size();
    StringRef taken = rest.take_front(size);
    rest = rest.substr(size);
    return taken;
  }
  template <typename T>
  void number(T &value) {
    StringRef bytes = take(sizeof(uint64_t));
    value = T(isShort ? 0 : support::endian::read64le(bytes.data()));
  }
  template <typename T>
  void text(T &value) {
    size_t size = 0;
    number(size);
    value = take(size);
  }
  template <typename T, typename Fn>
  void list(std::vector<T> &values, Fn visitOne) {
    size_t size = 0;
    for (number(size); size > 0 && !isShort; --size)
      visitOne(values.emplace_back());
  }

  StringRef rest;
  bool isShort = false;
};
} // namespace

template <typename Archive, typename ImageT>
static void visit(Archive &archive, ImageT &image) {
  auto visitParameter = [&](auto &parameter) {
    for (auto *text : {&parameter.element, &parameter.type, &parameter.name})
      archive.text(*text);
    for (auto *flag : {&parameter.isArray, &parameter.isWritten,
                       &parameter.isUnsigned, &parameter.isUsedUnsigned})
      archive.number(*flag);
    archive.number(parameter.rank);
    archive.list(parameter.fields, [&](auto &each) { archive.number(each); });
  };
  for (auto *text : {&image.target, &image.triple, &image.cpu, &image.features})
    archive.text(*text);
  archive.text(image.object);
  archive.list(image.signatures, [&](auto &signature) {
    archive.text(signature.name);
    archive.list(signature.arguments, visitParameter);
    archive.list(signature.results, visitParameter);
    archive.list(signature.checks, [&](auto &each) { archive.text(each); });
  });
}

std::string Image::write() const {
  size_t start = kTag.size() + sizeof(uint64_t);
  std::string bytes(kTag);
  bytes.resize(start);
  // Room for the signatures too, so that the object is seldom copied again.
  bytes.reserve(object.size() + (1 << 16));
  raw_string_ostream stream(bytes);
  Writer writer{stream};
  visit(writer, *this);
  support::endian::write64le(&bytes[kTag.size()],
                             xxh3_64bits(StringRef(bytes).substr(start)));
  return bytes;
}

Expected<Image> Image::read(StringRef bytes) {
  Image image;
  Reader reader{bytes};
  uint64_t checksum = 0;
  bool isTagged = reader.take(kTag.size()) == kTag;
  reader.number(checksum);
  bool isIntact = isTagged && checksum == xxh3_64bits(reader.rest);
  if (isIntact)
    visit(reader, image);
  if (!isIntact || reader.isShort)
    return createStringError("expected a compiled image of this version, found "
                             "a damaged or different one");
  return image;
}
