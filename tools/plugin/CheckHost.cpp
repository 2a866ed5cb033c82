//===- CheckHost.cpp - Refuses a tool that has another MLIR ---------------===//
//
// Two copies of LLVM in one process hang or abort as the second one starts. The
// plugin is linked so that this runs before that.
//
//===----------------------------------------------------------------------===//

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/// Whether the plugin brought its libMLIR along, as the tool did not have it.
static bool broughtOwnMlir() {
  Dl_info unused;
  void *plugin = nullptr;
  if (!dladdr1(reinterpret_cast<void *>(&broughtOwnMlir), &unused, &plugin,
               RTLD_DL_LINKMAP))
    return false;
  // Libraries are listed in the order in which they were loaded.
  for (link_map *later = static_cast<link_map *>(plugin)->l_next; later;
       later = later->l_next)
    if (std::strstr(later->l_name, "/libMLIR.so"))
      return true;
  return false;
}

/// Whether the tool has LLVM's C API, and that tells of another version.
static bool toolHasOtherVersion() {
  using GetVersion = void (*)(unsigned *, unsigned *, unsigned *);
  unsigned major = LLVM_VERSION_MAJOR;
  if (void *getVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<GetVersion>(getVersion)(&major, nullptr, nullptr);
  return major != LLVM_VERSION_MAJOR;
}

__attribute__((constructor(101))) static void checkHost() {
  if (!broughtOwnMlir() && !toolHasOtherVersion())
    return;
  std::fprintf(stderr,
               "error: poolir's plugin needs a tool that uses the MLIR %s it "
               "was built with, and this one has another. Exchange text with "
               "pool-opt, or use pool-compile --kernels.\n",
               LLVM_VERSION_STRING);
  _exit(1);
}
