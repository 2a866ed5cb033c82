add_poolir_library(Absorb
  SOURCES
    Absorb.cpp
    Bridges.cpp
    Build.cpp
    Convert.cpp
    Evaluator.cpp
    Expansions.cpp
    Fit.cpp
    Foreign.cpp
    Global.cpp
    Layout.cpp
    Neighbours.cpp
    Pooling.cpp
    Table.cpp
    Term.cpp
    Torch.cpp
  LINKS PoolDialect)
