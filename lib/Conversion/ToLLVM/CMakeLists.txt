add_poolir_library(ToLLVM
  SOURCES
    ConvertToLLVM.cpp
    ParallelCalls.cpp
  LINKS PoolSchedule)
