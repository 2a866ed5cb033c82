add_poolir_library(ToAffine
  SOURCES
    PoolToAffine.cpp
  LINKS PoolKernels PoolSchedule)
