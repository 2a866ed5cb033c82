add_poolir_library(FromTorch
  SOURCES
    Describe.cpp
    Norms.cpp
    Pads.cpp
    Reductions.cpp
    TorchToPool.cpp
  LINKS PoolElementwise)
