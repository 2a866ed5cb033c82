add_poolir_library(FromStablehlo
  SOURCES
    StablehloToPool.cpp
  LINKS PoolAbsorb)
