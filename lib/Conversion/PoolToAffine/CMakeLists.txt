add_poolir_library(ToAffine
  SOURCES
    Forward.cpp
    Gather.cpp
    Gradient.cpp
    Indices.cpp
    Kernel.cpp
    Pixels.cpp
    PoolToAffine.cpp
    RowBuffer.cpp
    Scatter.cpp
    Tasks.cpp
    UnitStrides.cpp
    Unpool.cpp
    WindowReducer.cpp
  LINKS PoolEmit)
