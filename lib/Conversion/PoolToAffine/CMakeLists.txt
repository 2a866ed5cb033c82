add_poolir_library(ToAffine
  SOURCES
    Forward.cpp
    Gather.cpp
    Gradient.cpp
    Kernel.cpp
    Pixels.cpp
    PoolToAffine.cpp
    RowBuffer.cpp
    Scatter.cpp
    Tasks.cpp
    UnitStrides.cpp
    WindowReducer.cpp
  LINKS PoolEmit)
