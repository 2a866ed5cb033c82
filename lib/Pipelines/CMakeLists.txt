add_poolir_library(Pipelines
  SOURCES
    Bufferize.cpp
    Checks.cpp
    ConvertToLLVM.cpp
    ImportNetwork.cpp
    OutlineParallel.cpp
    PackedEntries.cpp
    ParallelCalls.cpp
    Pipelines.cpp
    Registration.cpp
    WrapFunctions.cpp
  LINKS PoolTransforms PoolToAffine PoolToLinalg PoolToRuntime PoolFromTosa PoolFromLinalg)
