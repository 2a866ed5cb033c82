add_subdirectory(Tosa)
add_subdirectory(Linalg)

add_poolir_library(Import
  SOURCES
    ImportNetwork.cpp
  LINKS PoolFromTosa PoolFromLinalg)
