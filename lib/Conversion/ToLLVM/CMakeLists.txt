add_poolir_library(ToLLVM
  SOURCES
    Allocations.cpp
    ConvertToLLVM.cpp
    Expansions.cpp
    LoopNests.cpp
    ParallelCalls.cpp
  LINKS PoolABI PoolSchedule)
