add_poolir_library(Transforms
  SOURCES
    Bufferization.cpp
    RebaseIndices.cpp
    Tile.cpp
    TileShapes.cpp
    Tiling.cpp
    ValueBounds.cpp
  LINKS PoolDialect)
