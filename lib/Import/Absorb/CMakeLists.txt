add_poolir_library(Absorb
  SOURCES
    Absorb.cpp
    Build.cpp
    Convert.cpp
    Evaluator.cpp
    Fit.cpp
    Foreign.cpp
    Global.cpp
    Layout.cpp
    Neighbours.cpp
    Pooling.cpp
    Table.cpp
    Term.cpp
  LINKS PoolDialect)
