add_poolir_library(ToLinalg
  SOURCES
    PoolToLinalg.cpp
  LINKS PoolRewrites)
