add_poolir_library(Analysis
  SOURCES
    KnownRow.cpp
    Problem.cpp
  LINKS PoolDialect)
