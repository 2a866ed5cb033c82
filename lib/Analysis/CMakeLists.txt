add_poolir_library(Analysis
  SOURCES
    Applicability.cpp
    KnownRow.cpp
    Problem.cpp
  LINKS PoolDialect)
