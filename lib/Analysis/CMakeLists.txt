add_poolir_library(Analysis
  SOURCES
    Problem.cpp
  LINKS PoolDialect)
