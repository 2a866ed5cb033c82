add_poolir_library(Schedule
  SOURCES
    Applicability.cpp
    Problem.cpp
    Schedule.cpp
    SchedulePass.cpp
    Target.cpp
  LINKS PoolDialect)
