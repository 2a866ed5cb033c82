add_poolir_library(Elementwise
  SOURCES
    Code.cpp
    Lower.cpp
    Orders.cpp
    StablehloCode.cpp
    TorchCode.cpp
    Transpositions.cpp
    Twins.cpp
  LINKS PoolAbsorb)
