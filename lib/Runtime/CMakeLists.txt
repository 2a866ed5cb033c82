# libpoolrt. This folder is also a project of its own, for builds without LLVM.
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
  project(poolrt C CXX)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
get_filename_component(include_dir ../../include ABSOLUTE)

add_library(poolrt_objects OBJECT
  AxisMap.cpp Backward.cpp Parallel.cpp Plan.cpp Problem.cpp Status.cpp Sweep.cpp ThreadPool.cpp
  Kernels/Avx2.cpp Kernels/Avx512.cpp Kernels/Baseline.cpp System/Posix.cpp)
target_include_directories(poolrt_objects PRIVATE ${include_dir})
target_compile_features(poolrt_objects PRIVATE cxx_std_17)
# Nothing may need the C++ library, so that a C compiler can link the result.
target_compile_options(poolrt_objects PRIVATE
  -Wall -Wno-psabi -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
# Without contraction, vector and scalar code round alike wherever a tile ends.
target_compile_options(poolrt_objects PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math)
set_target_properties(poolrt_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

add_library(poolrt_static STATIC $<TARGET_OBJECTS:poolrt_objects>)
add_library(poolrt_shared SHARED $<TARGET_OBJECTS:poolrt_objects>)
foreach(library poolrt_static poolrt_shared)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${include_dir}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${CMAKE_THREAD_LIBS_INIT} m)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME poolrt
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
endforeach()
# This number changes only if programs linked before would break.
set_target_properties(poolrt_shared PROPERTIES SOVERSION 0)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Workers outlive dlclose, so their code must too.
  target_link_options(poolrt_shared PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
endif()

install(TARGETS poolrt_static poolrt_shared EXPORT PoolirTargets)
install(FILES ${include_dir}/poolir/Runtime/poolrt.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/poolir/Runtime)
