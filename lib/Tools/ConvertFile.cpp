//===- ConvertFile.cpp - Input and output of the tools --------------------===//

#include "Compiler/Compiler.h"
#include "Tools/Tools.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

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
    return writeToOutput(output, [&](raw_ostream &stream) {
      return convert(skipByteOrderMark(**source), stream);
    });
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
