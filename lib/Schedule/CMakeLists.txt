add_poolir_library(Schedule
  SOURCES
    Machine.cpp
    PlanBackward.cpp
    PlanForward.cpp
    PlanPlanes.cpp
    PlanRegisters.cpp
    PlanScan.cpp
    PlanUnrolling.cpp
    Planner.cpp
    SchedulePass.cpp
    Target.cpp
  LINKS PoolRewrites)
