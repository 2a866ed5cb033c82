add_subdirectory(Absorb)
add_subdirectory(Elementwise)
add_subdirectory(Linalg)
add_subdirectory(Stablehlo)
add_subdirectory(Torch)
add_subdirectory(Tosa)

add_poolir_library(Import
  SOURCES
    Calls.cpp
    ImportNetwork.cpp
    Splats.cpp
  LINKS PoolFromLinalg PoolFromStablehlo PoolFromTorch PoolFromTosa)
