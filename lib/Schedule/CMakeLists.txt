add_poolir_library(Schedule
  SOURCES
    Applicability.cpp
    PlanBackward.cpp
    PlanForward.cpp
    Planner.cpp
    Problem.cpp
    SchedulePass.cpp
    Target.cpp
  LINKS PoolDialect)
