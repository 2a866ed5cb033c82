# Unlike the rest of the C API, this needs all of upstream's dialects, and LLVM's back ends.
add_poolir_library(CAPICompiler
  SOURCES
    Compile.cpp
  LINKS PoolCAPI PoolCompiler)
