add_poolir_library(ToRuntime
  SOURCES
    PoolToRuntime.cpp
  LINKS PoolRewrites)
