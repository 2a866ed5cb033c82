# libpoolrt. This folder is also a project of its own, for builds without LLVM.
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
  project(poolrt C CXX)
endif()

include(GNUInstallDirs)
if(NOT WIN32)
  find_package(Threads REQUIRED)
  set(system_libraries ${CMAKE_THREAD_LIBS_INIT} m)
endif()
get_filename_component(include_dir ../../include ABSOLUTE)

# The threads are a library of their own, which is all that a threaded kernel needs.
add_library(poolrt_threads STATIC
  Parallel.cpp Status.cpp ThreadPool.cpp System/Posix.cpp System/Windows.cpp)
add_library(poolrt_objects OBJECT
  AxisMap.cpp Backward.cpp Plan.cpp Problem.cpp Sweep.cpp
  Kernels/Avx2.cpp Kernels/Avx512.cpp Kernels/Baseline.cpp)
foreach(part poolrt_threads poolrt_objects)
  target_include_directories(${part} PRIVATE ${include_dir})
  target_compile_features(${part} PRIVATE cxx_std_17)
  set_target_properties(${part} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endforeach()
# Nothing may need the C++ library, so that a C compiler can link the result.
target_compile_options(poolrt_objects PRIVATE
  -Wall -Wno-psabi -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
# Without contraction, vector and scalar code round alike wherever a tile ends.
target_compile_options(poolrt_objects PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX vectors with aligned moves, to a stack that it does not align on Windows.
  target_compile_options(poolrt_objects PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
target_compile_options(poolrt_threads PRIVATE $<TARGET_PROPERTY:poolrt_objects,COMPILE_OPTIONS>)

set(objects $<TARGET_OBJECTS:poolrt_threads> $<TARGET_OBJECTS:poolrt_objects>)
add_library(poolrt_static STATIC ${objects})
add_library(poolrt_shared SHARED ${objects})
foreach(library poolrt_threads poolrt_static poolrt_shared)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${include_dir}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
  set_target_properties(${library} PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
endforeach()
set_target_properties(poolrt_static poolrt_shared PROPERTIES OUTPUT_NAME poolrt)
# This number changes only if programs linked before would break.
set_target_properties(poolrt_shared PROPERTIES SOVERSION 0)
if(MINGW)
  # The DLL needs none of MinGW's own.
  target_link_options(poolrt_shared PRIVATE -static)
elseif(UNIX AND NOT APPLE)
  # Workers outlive dlclose, so their code must too.
  target_link_options(poolrt_shared PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
endif()

install(TARGETS poolrt_threads poolrt_static poolrt_shared EXPORT PoolirTargets)
install(FILES ${include_dir}/poolir/Runtime/poolrt.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/poolir/Runtime)
