//===- ConvertFile.cpp - Input and output of the tools --------------------===//

#include "Compiler/Isolation.h"
#include "Compiler/Source.h"
#include "Tools/Tools.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace llvm;

/// A stream whose error is left set ends the process with a crash report.
static std::error_code writeAll(raw_fd_ostream &stream, StringRef contents) {
  stream << contents;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code;
}

static Error replaceFile(StringRef path, StringRef contents) {
  Expected<sys::fs::TempFile> file =
      sys::fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!file)
    return file.takeError();
  raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  if (std::error_code code = writeAll(stream, contents))
    return joinErrors(errorCodeToError(code), file->discard());
  return file->keep(path);
}

static Error writeThrough(StringRef path, StringRef contents) {
  std::error_code code;
  raw_fd_ostream stream(path, code);
  return errorCodeToError(code ? code : writeAll(stream, contents));
}

Error poolir::writeFile(StringRef path, StringRef contents) {
  // A limit on the size of files is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  // A link stays, and its file is replaced. /dev/stdout and its like stand for
  // files that are already open.
  SmallString<0> file;
  if (sys::fs::real_path(path, file))
    file = path;
  sys::fs::file_status status;
  bool isReplaced = path != "-" && (sys::fs::status(file, status, false) ||
                                    is_regular_file(status));
  if (sys::fs::is_symlink_file(path) &&
      (path.starts_with("/dev/") || path.starts_with("/proc/")))
    isReplaced = false;
  if (Error error = isReplaced ? replaceFile(file, contents)
                               : writeThrough(path, contents))
    return createFileError(path, std::move(error));
  return Error::success();
}

int poolir::convertFile(
    StringRef input, StringRef output,
    function_ref<Error(MemoryBufferRef, raw_pwrite_stream &)> convert) {
  auto run = [&]() -> Error {
    auto source = MemoryBuffer::getFileOrSTDIN(input);
    if (!source)
      return createFileError(input, source.getError());
    StringRef text = (*source)->getBuffer();
    if (hasUTF16ByteOrderMark({text.data(), text.size()}))
      return createStringError("expected UTF-8, found UTF-16 in '" + input +
                               "'");
    SmallString<0> contents;
    raw_svector_ostream stream(contents);
    Error error = convert(skipByteOrderMark(**source), stream);
    if (!error)
      return writeFile(output, contents);
    // With --split-input-file, the parts that went well are still of use.
    if (output == "-")
      consumeError(writeFile(output, contents));
    return error;
  };
  Error error = runIsolated(run);
  if (!error)
    return 0;
  // Diagnostics carry their own place and severity, or are already printed.
  std::string message = toString(std::move(error));
  if (!message.empty())
    (StringRef(message).contains("error: ") ? errs() : WithColor::error())
        << message << "\n";
  return 1;
}
