add_poolir_library(Tools
  SOURCES
    CompileMain.cpp
    ConvertFile.cpp
    OptMain.cpp
    Version.cpp
  LINKS PoolCompiler)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS POOLIR_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
