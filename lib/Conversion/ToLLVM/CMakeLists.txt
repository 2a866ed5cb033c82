add_poolir_library(ToLLVM
  SOURCES
    Allocations.cpp
    ConvertToLLVM.cpp
    ParallelCalls.cpp
  LINKS PoolABI PoolSchedule)
