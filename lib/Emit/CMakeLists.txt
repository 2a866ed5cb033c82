add_poolir_library(Emit
  SOURCES
    Arithmetic.cpp
    Axis.cpp
    Covers.cpp
    Derivative.cpp
    Elements.cpp
    Index.cpp
    Lanes.cpp
    Loops.cpp
    Point.cpp
    Powers.cpp
    Quotient.cpp
    Reduction.cpp
    Shape.cpp
    Taps.cpp
    Tidy.cpp
  LINKS PoolAnalysis)
