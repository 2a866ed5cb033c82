add_poolir_library(FromTosa
  SOURCES
    TosaToPool.cpp
  LINKS PoolDialect)
