add_poolir_library(CAPI
  SOURCES
    Poolir.cpp
  LINKS PoolPipelines poolir::UpstreamCAPI)
add_subdirectory(Compiler)
