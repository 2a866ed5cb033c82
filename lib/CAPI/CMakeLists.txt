add_poolir_library(CAPI
  SOURCES
    Poolir.cpp
  LINKS PoolPipelines poolir::UpstreamCAPI)

# This one needs all of upstream's dialects, and LLVM's back ends.
add_poolir_library(CAPICompiler
  SOURCES
    Compile.cpp
  LINKS PoolCAPI PoolCompiler)
