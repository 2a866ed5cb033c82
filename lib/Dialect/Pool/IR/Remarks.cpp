//===- Remarks.cpp - Telling what was done, and what was left -------------===//

#include "Remarks.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;

void poolir::tell(Location loc, Outcome outcome, StringRef step,
                  const Twine &text, bool prints) {
  if (prints)
    emitRemark(loc, text);
  auto *emit = outcome == Outcome::Done   ? remark::passed
               : outcome == Outcome::Left ? remark::missed
                                          : remark::analysis;
  emit(loc, remark::RemarkOpts::name(step).category("pool"))
      << remark::add("{0}", text.str());
}
