add_poolir_library(ABI
  SOURCES
    Checks.cpp
    Eligibility.cpp
    OutlineKernels.cpp
    OutlineParallel.cpp
    PackedEntries.cpp
    Phases.cpp
    Results.cpp
    Scratch.cpp
    WrapFunctions.cpp
  LINKS PoolDialect)
