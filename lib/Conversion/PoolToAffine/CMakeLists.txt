add_poolir_library(ToAffine
  SOURCES
    Forward.cpp
    Kernel.cpp
    Pixels.cpp
    PoolToAffine.cpp
    RowBuffer.cpp
    Tasks.cpp
    UnitStrides.cpp
    WindowReducer.cpp
  LINKS PoolEmit)
