cmake_minimum_required(VERSION 3.25)
project(tiny-compiler LANGUAGES C CXX)

set(POOLIR_SOURCE "" CACHE PATH "poolir's source, to build it here instead of finding it installed")
if(POOLIR_SOURCE)
  add_subdirectory(${POOLIR_SOURCE} poolir EXCLUDE_FROM_ALL)
else()
  find_package(poolir 0.1 REQUIRED)
endif()

add_executable(tiny-compiler TinyCompiler.cpp)
target_link_libraries(tiny-compiler PRIVATE poolir::Pipelines)
# This suits an LLVM built with RTTI or without.
target_compile_options(tiny-compiler PRIVATE -fno-rtti)

add_executable(tiny-compiler-c tiny_compiler.c)
target_link_libraries(tiny-compiler-c PRIVATE poolir::CAPI)
