add_poolir_library(Transforms
  SOURCES
    Bufferization.cpp
    RebaseIndices.cpp
    Tiling.cpp
  LINKS PoolDialect)
