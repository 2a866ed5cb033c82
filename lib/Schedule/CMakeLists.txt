add_poolir_library(Schedule
  SOURCES
    Candidates.cpp
    Control.cpp
    Cost.cpp
    Dependences.cpp
    Footprint.cpp
    Host.cpp
    Instructions.cpp
    Integers.cpp
    Ladder.cpp
    Machine.cpp
    Remarks.cpp
    SchedulePass.cpp
    Search.cpp
    Shuffles.cpp
    Steps.cpp
    Target.cpp
    Tiles.cpp
    Traffic.cpp
    Trial.cpp
    Work.cpp
  LINKS PoolKernels PoolRewrites)
# Costs must round alike wherever the compiler runs, or plans could differ.
set_source_files_properties(Control.cpp Cost.cpp Footprint.cpp Ladder.cpp Search.cpp Traffic.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
