add_poolir_library(FromTosa
  SOURCES
    QuantizedMean.cpp
    TosaToPool.cpp
  LINKS PoolAbsorb)
