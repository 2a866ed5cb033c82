add_poolir_library(ToLLVM
  SOURCES
    Allocations.cpp
    ConvertToLLVM.cpp
    Expansions.cpp
    ParallelCalls.cpp
  LINKS PoolABI PoolSchedule)
