add_poolir_library(Schedule
  SOURCES
    Problem.cpp
    Schedule.cpp
    SchedulePass.cpp
    Target.cpp
  LINKS PoolDialect)
