//===- Host.cpp - What the CPU of this process runs -----------------------===//

#include "Schedule/Host.h"
#include "llvm/TargetParser/Host.h"

#if defined(__aarch64__) && defined(__linux__)
#include <algorithm>
#include <sys/auxv.h>
#include <sys/prctl.h>

/// LLVM reports few of AArch64's features, and hardly any that are absent. It
/// leaves them to the core's name, but a core may be newer than LLVM, or sit
/// beside an older one. Linux tells what every core runs.
static void addSystemFeatures(llvm::StringMap<bool> &features) {
  // These are the extensions that LLVM uses unasked. Older C libraries have no
  // names for their bits.
  constexpr struct {
    llvm::StringLiteral name;
    unsigned word, bit;
  } kCapabilities[] = {{"lse", AT_HWCAP, 8},    {"fullfp16", AT_HWCAP, 10},
                       {"rdm", AT_HWCAP, 12},   {"complxnum", AT_HWCAP, 14},
                       {"rcpc", AT_HWCAP, 15},  {"dotprod", AT_HWCAP, 20},
                       {"sve", AT_HWCAP, 22},   {"fp16fml", AT_HWCAP, 23},
                       {"sve2", AT_HWCAP2, 1},  {"fptoint", AT_HWCAP2, 8},
                       {"i8mm", AT_HWCAP2, 13}, {"bf16", AT_HWCAP2, 14},
                       {"cssc", AT_HWCAP2, 34}, {"sve2p1", AT_HWCAP2, 36},
                       {"mops", AT_HWCAP2, 43}};
  for (auto [name, word, bit] : kCapabilities)
    features[name] = (getauxval(word) >> bit) & 1;
}

bool poolir::hostHasLongVectors() {
  int state = std::max(prctl(PR_SVE_GET_VL), 0);
  return (state & PR_SVE_VL_LEN_MASK) > 16;
}
#else
static void addSystemFeatures(llvm::StringMap<bool> &) {}

bool poolir::hostHasLongVectors() { return false; }
#endif

const llvm::StringMap<bool> &poolir::hostFeatures() {
  // Asking the CPU is slow in a virtual machine.
  static const llvm::StringMap<bool> features = [] {
    llvm::StringMap<bool> found = llvm::sys::getHostCPUFeatures();
    addSystemFeatures(found);
    return found;
  }();
  return features;
}
