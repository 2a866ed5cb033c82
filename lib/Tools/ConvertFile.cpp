//===- ConvertFile.cpp - Input and output of the tools --------------------===//

#include "Compiler/Compiler.h"
#include "Tools/Tools.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

/// A link, pipe or device must be written to, where a plain file is replaced.
static Error writeThrough(StringRef path,
                          function_ref<Error(raw_ostream &)> write) {
  std::string contents;
  raw_string_ostream buffer(contents);
  if (Error error = write(buffer))
    return error;
  std::error_code code;
  raw_fd_ostream stream(path, code);
  if (!code) {
    stream << contents;
    stream.close();
    code = stream.error();
    stream.clear_error();
  }
  return code ? createFileError(path, code) : Error::success();
}

int poolir::convertFile(
    StringRef input, StringRef output,
    function_ref<Error(MemoryBufferRef, raw_ostream &)> convert) {
  auto run = [&]() -> Error {
    auto source = MemoryBuffer::getFileOrSTDIN(input);
    if (!source)
      return createFileError(input, source.getError());
    StringRef text = (*source)->getBuffer();
    if (hasUTF16ByteOrderMark({text.data(), text.size()}))
      return createStringError("expected UTF-8, found UTF-16 in '" + input +
                               "'");
    auto write = [&](raw_ostream &stream) {
      return convert(skipByteOrderMark(**source), stream);
    };
    sys::fs::file_status status;
    if (output == "-" || sys::fs::status(output, status, /*Follow=*/false) ||
        is_regular_file(status))
      return writeToOutput(output, write);
    return writeThrough(output, write);
  };
  Error error = run();
  if (!error)
    return 0;
  // Diagnostics carry their own place and severity, or are already printed.
  std::string message = toString(std::move(error));
  if (!message.empty())
    (StringRef(message).contains("error: ") ? errs() : WithColor::error())
        << message << "\n";
  return 1;
}
