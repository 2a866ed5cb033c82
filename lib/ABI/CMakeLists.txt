add_poolir_library(ABI
  SOURCES
    Checks.cpp
    OutlineKernels.cpp
    OutlineParallel.cpp
    PackedEntries.cpp
    Results.cpp
    WrapFunctions.cpp
  LINKS PoolDialect)
