add_poolir_library(FromLinalg
  SOURCES
    LinalgToPool.cpp
    Surroundings.cpp
  LINKS PoolDialect)
