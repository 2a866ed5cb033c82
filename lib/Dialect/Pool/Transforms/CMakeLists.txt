add_poolir_library(Transforms
  SOURCES
    Bufferization.cpp
  LINKS PoolDialect)
