add_poolir_library(Pipelines
  SOURCES
    Bufferize.cpp
    Chains.cpp
    Legalize.cpp
    Pipelines.cpp
    Registration.cpp
    Returns.cpp
    Stages.cpp
  LINKS PoolImport PoolTransforms PoolToAffine PoolToLinalg PoolToRuntime PoolABI PoolToLLVM)
