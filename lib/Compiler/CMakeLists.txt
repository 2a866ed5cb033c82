add_poolir_library(Compiler
  SOURCES
    Compiler.cpp
    Header.cpp
    Jit.cpp
    Optimize.cpp
  LINKS PoolPipelines poolrt_static)
