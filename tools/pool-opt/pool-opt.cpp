//===- pool-opt.cpp - Runs passes on pooling ops --------------------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return poolir::optMain(argc, argv); }
