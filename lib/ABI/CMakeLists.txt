add_poolir_library(ABI
  SOURCES
    Checks.cpp
    OutlineParallel.cpp
    PackedEntries.cpp
    WrapFunctions.cpp
  LINKS PoolDialect)
