add_poolir_library(Transforms
  SOURCES
    Bufferization.cpp
    RebaseIndices.cpp
    Tile.cpp
    Tiling.cpp
  LINKS PoolDialect)
