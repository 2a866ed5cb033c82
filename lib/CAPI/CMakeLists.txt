add_poolir_library(CAPI
  SOURCES
    Poolir.cpp
  LINKS PoolPipelines poolir::UpstreamCAPI)
