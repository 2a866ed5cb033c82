//===- pool-compile.cpp - Compiles functions for C callers ----------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return poolir::compileMain(argc, argv); }
