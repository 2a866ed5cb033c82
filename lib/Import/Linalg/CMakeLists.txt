add_poolir_library(FromLinalg
  SOURCES
    Body.cpp
    LinalgToPool.cpp
  LINKS PoolAbsorb)
