add_poolir_library(Tools
  SOURCES
    CompileMain.cpp
    ConvertFile.cpp
    OptMain.cpp
  LINKS PoolCompiler)
